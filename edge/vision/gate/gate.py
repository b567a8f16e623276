"""From a frame to each tile's BRISQUE score and the reason, if any, that it cannot be judged."""

import os
from concurrent.futures import Executor

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.config.gate import GateSettings
from edge.records.arrays import Floats, Grey, Mask
from edge.records.frame import Frame
from edge.records.tiles import Quality, grid_shape
from edge.vision.gate.brisque import brisque_scores
from edge.vision.gate.ignore_mask import IgnoreMask, covered_tiles
from edge.vision.gate.network import FaultNetwork
from edge.vision.gate.statistics import Statistics
from edge.vision.gate.windows import tile_windows

# The gate's calls are short, so two of its tasks wait on each other for the GIL. The detector's are long.
_TASKS = max(1, (os.cpu_count() or 1) // 2)
_SMALLEST_SIDE_PX = 32
_LOST_SHARE = 0.25  # of a tile, to black or to white
_LEAST_CONTRAST = 4  # grey levels
_SURE_LOG_ODDS = 4
_SOFT_END = 0.8  # the frame's blur is this quantile of its tiles': "clear" speaks for the softer ones too


class Gate:
    """Safe to share between threads."""

    def __init__(self, settings: GateSettings) -> None:
        self._brisque_threshold = settings.brisque_threshold or np.inf
        self._network = FaultNetwork()
        self._mask = IgnoreMask(settings.ignore_mask) if settings.ignore_mask else None

    def ignored_pixels(self, shape: tuple[int, ...]) -> Mask | None:
        """White where nothing is to be reported in a frame of this shape; None if that is nowhere."""
        return self._mask.pixels if self._mask and self._mask.fits(shape) else None

    def ignored_tiles(self, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        """The tiles of which more than a fifth lies under the ignore mask."""
        return (
            self._mask.tiles if self._mask and self._mask.fits(shape) else np.zeros(grid_shape(*shape), bool)
        )

    def ignored_in(self, frame: Frame) -> tuple[Mask | None, NDArray[np.bool_]]:
        """Those pixels and tiles, with the marker that gave the frame its scale."""
        shape = frame.grey.shape
        pixels = self.ignored_pixels(shape)
        if not (frame.scale and frame.scale.marker_px):
            return pixels, self.ignored_tiles(shape)
        pixels = np.zeros(shape, np.uint8) if pixels is None else pixels.copy()
        cv2.fillConvexPoly(pixels, np.array(frame.scale.marker_px, np.int32), (255,))
        return pixels, covered_tiles(pixels)

    def judge(self, grey: Grey, pool: Executor) -> Quality:
        """Waits on `pool`, so call it from a thread outside it."""
        windows, grid = tile_windows(grey), grid_shape(*grey.shape)
        per_task = -(-len(windows) // _TASKS)
        tasks = [windows[start : start + per_task] for start in range(0, len(windows), per_task)]
        statistics = Statistics.join(list(pool.map(Statistics.measure, tasks)))
        brisque = brisque_scores(statistics.brisque_moments).reshape(grid)

        dark, glare = (
            share.reshape(grid) > _LOST_SHARE for share in (statistics.dark_share, statistics.clipped_share)
        )
        flat = statistics.contrast.reshape(grid) < _LEAST_CONTRAST
        wanted = ~self.ignored_tiles(grey.shape)
        evidence = {
            name: _with_neighbours(values.reshape(grid), wanted & ~(dark | glare | flat))
            for name, values in self._network(statistics.features()).items()
        }
        blurred = evidence["blur"] > 0

        # The first fault that holds is the reason given, so causes come before their side effects.
        faults = {
            "small": np.full(grid, min(grey.shape) < _SMALLEST_SIDE_PX),
            "dark": dark,
            "glare": glare,
            "compression": ~flat & (evidence["compression"] > 0),
            "noise": evidence["noise"] > 0,
            "featureless": flat | blurred & (evidence["blank"] > 0),
            "motion": blurred & (evidence["motion"] > 0),
            "defocus": blurred,
            "brisque": brisque >= self._brisque_threshold,
        }
        reasons = np.select(list(faults.values()), list(faults), "")
        sigmas_px = np.exp(evidence["log_sigma_px"][wanted & (reasons == "")])
        return Quality(brisque, reasons, float(np.quantile(sigmas_px, _SOFT_END)) if sigmas_px.size else None)


def _with_neighbours(values: Floats, usable: NDArray[np.bool_]) -> Floats:
    """A smooth tile says little about focus, so it leans on those around it. A sure one outvotes them."""
    values = values.clip(-_SURE_LOG_ODDS, _SURE_LOG_ODDS)
    total, count = (
        cv2.blur(each.astype(np.float32), (3, 3), borderType=cv2.BORDER_CONSTANT)
        for each in (values * usable, usable)
    )
    return np.asarray((values + total / count.clip(0.1)) / 2, np.float32)
