"""A frame in, its findings out: gate and detector side by side, then tracing and width."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.config.compute import ComputeSettings
from edge.config.gate import GateSettings
from edge.records.arrays import Grey, Mask
from edge.records.crack import Trace
from edge.records.findings import Findings
from edge.records.frame import Frame
from edge.records.tiles import TILE_PX, Quality, Tiles, tiles_holding
from edge.vision.detection import Detection, Detector
from edge.vision.detector import NetworkDetector
from edge.vision.gate import Gate
from edge.vision.model_folder import Model
from edge.vision.shares import crack_share, hull_share
from edge.vision.thermal import nothing_seen, with_temperatures
from edge.vision.tracing import trace_cracks
from edge.vision.width import measure_cracks
from edge.vision.width.ends import settle_ends

_EVERY_CORE = ComputeSettings()


class Inspector:
    """Thread-safe. Without a folder it takes the shipped model."""

    def __init__(
        self, model_dir: Path | None, gate: GateSettings, compute: ComputeSettings = _EVERY_CORE
    ) -> None:
        model = Model.load(model_dir)
        self.model_id = model.id
        self._detector = open_detector(model, compute.provider)
        self._discard_from = gate.brisque_threshold if gate.brisque_discards else None
        self._gate = Gate(gate)
        self._workers = ThreadPoolExecutor(compute.threads, "vision")
        self._waiters = ThreadPoolExecutor(thread_name_prefix="gate", max_workers=1)

    def inspect(self, frame: Frame) -> Findings:
        if (thermogram := frame.thermogram) is None:
            return self._inspect_photograph(frame)
        visible = self._inspect_photograph(frame) if thermogram.has_photograph else nothing_seen(frame)
        return with_temperatures(visible, frame, thermogram, self._gate.ignored_pixels(frame.grey.shape))

    def judge(self, grey: Grey) -> Quality:
        return self._gate.judge(grey, self._workers)

    def detect(self, grey: Grey, skipped: Mask | None = None) -> Detection:
        return self._detector.detect(grey, self._workers, skipped)

    @staticmethod
    def trace(grey: Grey, detection: Detection, skipped: Mask | None = None) -> list[Trace]:
        return settle_ends(grey, trace_cracks(detection), skipped)

    def _inspect_photograph(self, frame: Frame) -> Findings:
        grey = frame.grey
        quality = self._waiters.submit(self.judge, grey)
        skipped, ignored = self._gate.ignored_in(frame)
        if self._discard_from:
            skipped = _with_tiles(skipped, quality.result().brisque >= self._discard_from, grey.shape)
        detection = self.detect(grey, skipped)
        traces = self.trace(grey, detection, skipped)
        cracks = measure_cracks(grey, traces, frame.scale)
        mask = detection.mask([path for crack in cracks for path in crack.paths_px])
        shares = (crack_share(mask), hull_share(detection, mask)) if cracks else (0.0, 0.0)
        followed = tiles_holding([path for trace in traces for path in trace.paths_px], *grey.shape)
        cracked = detection.cracked_tiles() | followed
        return Findings(Tiles(cracked, ignored, quality.result(), *grey.shape), cracks, mask, *shares)


def open_detector(model: Model, provider: str) -> Detector:
    if model.manifest.method == "resnet-mask":
        return NetworkDetector(model, provider)
    from edge.vision.papers.detector import TileDetector  # the default model starts sooner without it

    return TileDetector(model, provider)


def _with_tiles(mask: Mask | None, tiles: NDArray[np.bool_], shape: tuple[int, ...]) -> Mask:
    pixels = np.kron(tiles, np.full((TILE_PX, TILE_PX), 255, np.uint8))[: shape[0], : shape[1]]
    return np.ascontiguousarray(pixels if mask is None else pixels | mask, np.uint8)
