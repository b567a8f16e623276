"""From the trained network to ONNX, in float and in static int8. Both take and give 8-bit codes."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from calibration.training.network import CrackNetwork
from edge.records.arrays import Grey
from edge.vision.contrast import CELL_PX, CODES_PER_UNIT, NEUTRAL, local_contrast, to_cells
from edge.vision.network import LOGIT_STEP, LOGIT_ZERO

_FEATURE_STEP = 1 / 24
# The step and zero of the codes at each end of the graph.
_CODES = {
    "cells": (1 / CODES_PER_UNIT, NEUTRAL),
    "logits": (LOGIT_STEP, LOGIT_ZERO),
    "features": (_FEATURE_STEP, 0),
}


class _ChannelsLast(nn.Module):
    """onnxruntime's int8 kernels work channels-last, so with this at both ends it transposes nothing."""

    def __init__(self, network: CrackNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, cells: Tensor) -> tuple[Tensor, ...]:
        return tuple(maps.permute(0, 2, 3, 1) for maps in self.network(cells.permute(0, 3, 1, 2)))


class _Pictures(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, pictures: Iterable[Grey]) -> None:
        cells = (to_cells(local_contrast(grey))[None].astype(np.float32) for grey in pictures)
        self._inputs = ({"cells": (codes - NEUTRAL) / CODES_PER_UNIT} for codes in cells)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def export_float(network: CrackNetwork) -> bytes:
    """Only for showing what quantisation costs."""
    return _with_codes_at_the_ends(_to_onnx(network))


def export_int8(network: CrackNetwork, pictures: Iterable[Grey]) -> bytes:
    """The pictures, all of one size, set each layer's range."""
    model = _to_onnx(network)
    transposes = [node for node in model.graph.node if node.op_type == "Transpose"]
    fixed = {}
    for node in transposes:
        step, zero = _CODES.get(node.input[0]) or _CODES[node.output[0]]
        for name in (*node.input, *node.output):
            fixed[name] = [{"scale": np.array(step, np.float32), "zero_point": np.array(zero, np.uint8)}]
    with TemporaryDirectory() as scratch:
        quantised = Path(scratch) / "int8.onnx"
        quantization.quantize_static(
            model,
            quantised,
            _Pictures(pictures),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # full-range weights overflow on x86 without VNNI
            # The mean of each picture's range spends no steps on rare extremes.
            extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": fixed},
        )
        return _with_codes_at_the_ends(_with_copies_for_resizing(onnx.load(quantised)))


def _to_onnx(network: CrackNetwork) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            _ChannelsLast(network).eval(),
            (torch.zeros(1, 16, 16, CELL_PX**2),),
            file,  # type: ignore[arg-type]
            input_names=["cells"],
            output_names=["logits", "features"],
            dynamic_axes={name: {1: f"{name}_rows", 2: f"{name}_columns"} for name in _CODES},
            opset_version=17,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def _with_copies_for_resizing(model: onnx.ModelProto) -> onnx.ModelProto:
    """Resize goes byte by byte and takes a fifth of the time. Doubling by two concatenations is the same."""
    graph = model.graph
    makers = {name: node for node in graph.node for name in node.output}
    readers = {name: node for node in graph.node for name in node.input}
    constants = {"batch": [0], "pair": [2], "wider": [0, 1, -1, 0], "taller": [1, -1, 0, 0]}
    graph.initializer.extend(onnx.numpy_helper.from_array(np.array(constants[key]), key) for key in constants)
    steps: list[tuple[str, list[str], dict[str, Any]]] = [
        ("Transpose", [], {"perm": [0, 2, 3, 1]}),
        ("Squeeze", ["batch"], {}),
        ("Unsqueeze", ["pair"], {}),  # rows, columns, 1, channels
        ("Concat", ["itself"], {"axis": 2}),
        ("Reshape", ["wider"], {}),
        ("Concat", ["itself"], {"axis": 1}),
        ("Reshape", ["taller"], {}),
        ("Transpose", [], {"perm": [0, 3, 1, 2]}),
    ]
    for resize in [node for node in graph.node if node.op_type == "Resize"]:
        codes, quantise = makers[resize.input[0]].input[0], readers[resize.output[0]]
        place = list(graph.node).index(resize)
        for number, (kind, others, attributes) in enumerate(steps):
            inputs = [codes, *(codes if other == "itself" else other for other in others)]
            codes = quantise.output[0] if number == len(steps) - 1 else f"{resize.name}_{number}"
            graph.node.insert(place + number, onnx.helper.make_node(kind, inputs, [codes], **attributes))
        graph.node.remove(resize)
        graph.node.remove(quantise)
    return onnx.utils.Extractor(model).extract_model(["cells"], ["logits", "features"])


def _with_codes_at_the_ends(model: onnx.ModelProto) -> bytes:
    """In an int8 graph these conversions cancel against its own, so no float frame is ever made."""
    graph = model.graph
    for node in graph.node:
        for names in node.input, node.output:
            names[:] = [f"{name}_float" if name in _CODES else name for name in names]
    for end in (*graph.input, *graph.output):
        name, (step, zero) = end.name, _CODES[end.name]
        end.type.tensor_type.elem_type = onnx.TensorProto.UINT8
        coding = {f"{name}_step": np.array(step, np.float32), f"{name}_zero": np.array(zero, np.uint8)}
        graph.initializer.extend(onnx.numpy_helper.from_array(value, key) for key, value in coding.items())
        if name == "cells":
            graph.node.insert(
                0, onnx.helper.make_node("DequantizeLinear", [name, *coding], [f"{name}_float"])
            )
        else:
            graph.node.append(onnx.helper.make_node("QuantizeLinear", [f"{name}_float", *coding], [name]))
    del graph.value_info[:]
    return bytes(model.SerializeToString())
