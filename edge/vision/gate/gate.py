"""From a frame to each tile's BRISQUE score and the reason, if any, that it cannot be judged."""

from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from edge.config.gate import GateSettings
from edge.records.arrays import Grey, Mask
from edge.records.tiles import Quality, grid_shape
from edge.vision.gate.brisque import brisque_moments, brisque_scores
from edge.vision.gate.ignore_mask import IgnoreMask
from edge.vision.gate.windows import tile_windows

_TILES_PER_TASK = 6  # fewer spend longer in Python, more fall out of the cache


class Gate:
    """Safe to share between threads."""

    def __init__(self, settings: GateSettings) -> None:
        self._brisque_threshold = settings.brisque_threshold or np.inf
        self._mask = IgnoreMask(settings.ignore_mask) if settings.ignore_mask else None

    def ignored_pixels(self, shape: tuple[int, ...]) -> Mask | None:
        """White where nothing is to be reported in a frame of this shape; None if that is nowhere."""
        return self._mask.pixels if self._mask and self._mask.fits(shape) else None

    def ignored_tiles(self, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        """The tiles that lie mostly under the ignore mask."""
        return (
            self._mask.tiles if self._mask and self._mask.fits(shape) else np.zeros(grid_shape(*shape), bool)
        )

    def judge(self, grey: Grey, pool: Executor) -> Quality:
        """Waits on `pool`, so call it from a thread outside it."""
        windows = tile_windows(grey)
        tasks = [
            windows[start : start + _TILES_PER_TASK] for start in range(0, len(windows), _TILES_PER_TASK)
        ]
        brisque = brisque_scores(
            np.concatenate(list(pool.map(lambda task: brisque_moments(np.stack(task)), tasks)))
        )
        samples = np.stack([window[::8, ::8] for window in windows])
        faults = {
            "dark": (samples < 24).mean(axis=(1, 2)) > 0.5,
            "glare": (samples > 249).mean(axis=(1, 2)) > 0.25,
            "featureless": samples.std(axis=(1, 2)) < 0.5,
            "brisque": brisque >= self._brisque_threshold,
        }
        reasons = np.select(list(faults.values()), list(faults), "")
        grid = grid_shape(*grey.shape)
        return Quality(brisque.reshape(grid), reasons.reshape(grid))
