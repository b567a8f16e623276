"""The papers' cost per frame: an int8 ResNet-50 on every tile. Needs the `train` extra.

Its weights are random, which changes no timing.
"""

import os
import time
from pathlib import Path

import numpy as np

from edge.records.tiles import TILE_PX

# isort: split
# After edge, which switches its telemetry off.
import onnxruntime

from calibration.papers.backbones import resnet50
from calibration.papers.weights import random_weights

BATCHES = (1, 5, 17)


class Baseline:
    def __init__(self, scratch: Path):
        self._tiles = np.random.default_rng(0).standard_normal(
            (max(BATCHES), 3, TILE_PX, TILE_PX), np.float32
        )
        graph = resnet50(random_weights)
        graph.add("GlobalAveragePool", graph.output)
        path = scratch / "resnet50-int8.onnx"
        path.write_bytes(graph.as_int8([{"tiles": self._tiles[:2]}]))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = os.cpu_count()
        self._session = onnxruntime.InferenceSession(path, options)
        self.batch = min(BATCHES * 2, key=lambda batch: self._seconds(85, batch))  # its best

    def frame_seconds(self) -> float:
        return self._seconds(425, self.batch)

    def _seconds(self, tiles: int, batch: int) -> float:
        start = time.perf_counter()
        for _ in range(tiles // batch):
            self._session.run(None, {"tiles": self._tiles[:batch]})
        return time.perf_counter() - start
