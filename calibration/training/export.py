"""From the trained network to ONNX, in float and in static int8. Both take and give 8-bit codes."""

import io
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from calibration.quantising import quantised, round_kernels
from calibration.training.network import FEATURE_STEP, CrackNetwork, Screen, from_codes, refiner_input
from calibration.training.verifier import IMPRESSION_STEP, Verifier
from edge.records.arrays import Grey
from edge.vision.contrast import CODES_PER_UNIT, NEUTRAL, local_contrast, to_cells
from edge.vision.network import REFINER_FILE, TRUNK_FILE, patch_cells
from edge.vision.response import LOGIT_STEP, LOGIT_ZERO
from edge.vision.screen import SCREEN_FILE
from edge.vision.verifier import VERIFIER_FILE, to_view

_RANGE_SQUARES = 128  # the likeliest of each picture set the refiner's ranges
# The step and zero of the codes at each end of the graphs.
_CODES = {
    "cells": (1 / CODES_PER_UNIT, NEUTRAL),
    "view": (1 / CODES_PER_UNIT, NEUTRAL),
    "presence": (LOGIT_STEP, LOGIT_ZERO),
    "features": (FEATURE_STEP, 0),
    "impressions": (IMPRESSION_STEP, 0),
    "patches": (1 / CODES_PER_UNIT, NEUTRAL),
    "logits": (LOGIT_STEP, LOGIT_ZERO),
}


class _ChannelsLast(nn.Module):
    """onnxruntime's int8 kernels work channels-last, so with this at both ends it transposes nothing."""

    def __init__(self, part: nn.Module) -> None:
        super().__init__()
        self.part = part

    def forward(self, values: Tensor) -> tuple[Tensor, ...]:
        return tuple(maps.permute(0, 2, 3, 1) for maps in self.part(values.permute(0, 3, 1, 2)))


def export(
    screen: Screen, network: CrackNetwork, verifier: Verifier, pictures: Iterable[Grey], *, int8: bool
) -> dict[str, bytes]:
    """The graphs by file name. The pictures, all of one size, set each layer's range."""
    contrasts = [local_contrast(grey) for grey in pictures]
    cells = [torch.from_numpy(to_cells(each)) for each in contrasts]
    whole = [from_codes(each)[None] for each in cells]
    patches = [_likeliest_patches(_ChannelsLast(network.trunk).eval(), each) for each in cells]
    views = [from_codes(torch.from_numpy(to_view(each)))[None] for each in contrasts]
    parts = {
        SCREEN_FILE: (screen, whole, ["cells", "logits"]),
        TRUNK_FILE: (network.trunk, whole, ["cells", "presence", "features"]),
        REFINER_FILE: (network.refiner, patches, ["patches", "logits"]),
        VERIFIER_FILE: (verifier, views, ["view", "logits", "impressions"]),
    }
    graphs = {}
    for name, (part, inputs, ends) in parts.items():
        model = _to_onnx(_ChannelsLast(part).eval(), inputs[0], ends)
        graphs[name] = _with_codes_at_the_ends(_in_int8(model, inputs) if int8 else model)
    return graphs


@torch.no_grad()
def _likeliest_patches(trunk: nn.Module, cells: Tensor) -> Tensor:
    (presence,), (features,) = trunk(from_codes(cells)[None])
    rows, columns = np.divmod(presence.flatten().topk(_RANGE_SQUARES).indices.numpy(), presence.shape[1])
    seen = cells.flatten(0, 1)[torch.from_numpy(patch_cells(rows, columns, tuple(cells.shape[:2])))].flatten(
        1
    )
    return refiner_input(seen, features[rows, columns])[None, None]


def _to_onnx(part: nn.Module, example: Tensor, ends: list[str]) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            part,
            (example,),
            file,  # type: ignore[arg-type]
            input_names=ends[:1],
            output_names=ends[1:],
            dynamic_axes={name: {1: f"{name}_rows", 2: f"{name}_columns"} for name in ends},
            opset_version=17,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def _in_int8(model: onnx.ModelProto, inputs: Iterable[Tensor]) -> onnx.ModelProto:
    transposes = [node for node in model.graph.node if node.op_type == "Transpose"]
    fixed = {}
    for node in transposes:
        step, zero = _CODES.get(node.input[0]) or _CODES[node.output[0]]
        for name in (*node.input, *node.output):
            fixed[name] = [{"scale": np.array(step, np.float32), "zero_point": np.array(zero, np.uint8)}]
    round_kernels(model)
    samples = ({model.graph.input[0].name: each.numpy()} for each in inputs)
    return _with_copies_for_resizing(quantised(model, samples, TensorQuantOverrides=fixed))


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
    inputs, outputs = ([end.name for end in ends] for ends in (graph.input, graph.output))
    return onnx.utils.Extractor(model).extract_model(inputs, outputs)


def _with_codes_at_the_ends(model: onnx.ModelProto) -> bytes:
    """In an int8 graph these conversions cancel against its own, so no float frame is ever made."""
    graph = model.graph
    for node in graph.node:
        for names in node.input, node.output:
            names[:] = [f"{name}_float" if name in _CODES else name for name in names]
    for end in (*graph.input, *graph.output):
        name, (step, zero) = end.name, _CODES[end.name]
        end.type.tensor_type.elem_type = onnx.TensorProto.UINT8
        coding: dict[str, np.ndarray] = {
            f"{name}_step": np.array(step, np.float32),
            f"{name}_zero": np.array(zero, np.uint8),
        }
        graph.initializer.extend(onnx.numpy_helper.from_array(value, key) for key, value in coding.items())
        if end in graph.input:
            graph.node.insert(
                0, onnx.helper.make_node("DequantizeLinear", [name, *coding], [f"{name}_float"])
            )
        else:
            graph.node.append(onnx.helper.make_node("QuantizeLinear", [f"{name}_float", *coding], [name]))
    del graph.value_info[:]
    return bytes(model.SerializeToString())
