"""The papers' cost per frame: an int8 ResNet-50 on every tile. Needs onnx, from the `train` extra.

Its weights are random, which changes no timing.
"""

import os
import time
from pathlib import Path

import numpy as np
import onnx
from onnx.helper import make_graph, make_model, make_node, make_opsetid, make_tensor_value_info

from edge.records.tiles import TILE_PX

# isort: split
# After edge, which switches its telemetry off.
import onnxruntime
from onnxruntime import quantization

STAGES = ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2))  # width, blocks, stride
BATCHES = (1, 5, 17)


def resnet50() -> onnx.ModelProto:
    rng, nodes, weights = np.random.default_rng(0), [], []

    def add(kind, *inputs, **attributes):
        nodes.append(make_node(kind, inputs, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(*shape, spread):
        values = rng.normal(0, spread, shape).astype(np.float32)
        weights.append(onnx.numpy_helper.from_array(values, f"w{len(weights)}"))
        return weights[-1].name

    def conv(x, inputs, outputs, side, stride=1):
        kernel = constant(outputs, inputs, side, side, spread=(inputs * side**2) ** -0.5)
        bias = constant(outputs, spread=0.1)
        return add("Conv", x, kernel, bias, strides=[stride] * 2, pads=[side // 2] * 4)

    x, channels = add("Relu", conv("tiles", 3, 64, 7, 2)), 64
    x = add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for width, blocks, first_stride in STAGES:
        for stride in [first_stride] + [1] * (blocks - 1):
            y = add("Relu", conv(x, channels, width, 1))
            y = conv(add("Relu", conv(y, width, width, 3, stride)), width, 4 * width, 1)
            shortcut = x if channels == 4 * width else conv(x, channels, 4 * width, 1, stride)
            x, channels = add("Relu", add("Add", y, shortcut)), 4 * width
    ends = {"tiles": ["n", 3, TILE_PX, TILE_PX], add("GlobalAveragePool", x): ["n", channels, 1, 1]}
    tiles, features = (make_tensor_value_info(name, onnx.TensorProto.FLOAT, ends[name]) for name in ends)
    graph = make_graph(nodes, "resnet50", [tiles], [features], weights)
    return make_model(graph, opset_imports=[make_opsetid("", 17)], ir_version=9)


class Baseline:
    def __init__(self, scratch: Path):
        self._tiles = np.random.default_rng(0).standard_normal(
            (max(BATCHES), 3, TILE_PX, TILE_PX), np.float32
        )
        self._samples = iter([{"tiles": self._tiles[:2]}])
        path = scratch / "resnet50-int8.onnx"
        uint8 = quantization.QuantType.QUInt8
        quantization.quantize_static(
            resnet50(), path, self, activation_type=uint8, per_channel=True, reduce_range=True
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = os.cpu_count()
        self._session = onnxruntime.InferenceSession(path, options)
        self.batch = min(BATCHES * 2, key=lambda batch: self._seconds(85, batch))  # its best

    def get_next(self):
        """The quantiser asks for its samples here."""
        return next(self._samples, None)

    def frame_seconds(self) -> float:
        return self._seconds(425, self.batch)

    def _seconds(self, tiles: int, batch: int) -> float:
        start = time.perf_counter()
        for _ in range(tiles // batch):
            self._session.run(None, {"tiles": self._tiles[:batch]})
        return time.perf_counter() - start
