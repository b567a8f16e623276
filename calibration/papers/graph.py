"""A convolutional network as an ONNX graph, and its static int8 form."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx.helper import make_graph, make_model, make_node, make_opsetid, make_tensor_value_info

from calibration.quantising import quantised, weight_steps
from edge.records.arrays import Floats
from edge.records.tiles import TILE_PX
from edge.vision.runtime import open_session

INPUT = "tiles"
Inputs = Sequence[dict[str, Floats]]

_MOST_GAIN = 10  # for a channel that the sample tiles hardly stir, as others may


class Graph:
    """Grows node by node. Its output is that of the last."""

    def __init__(self) -> None:
        self._nodes: dict[str, onnx.NodeProto] = {}  # by their output
        self._constants: dict[str, Floats] = {}
        self.output = INPUT

    def add(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.output = f"t{len(self._nodes)}"
        self._nodes[self.output] = make_node(kind, inputs, [self.output], **attributes)
        return self.output

    def convolve(self, maps: str, kernel: Floats, bias: Floats, stride: int = 1) -> str:
        constants = {f"kernel{len(self._nodes)}": kernel, f"bias{len(self._nodes)}": bias}
        self._constants |= constants
        return self.add("Conv", maps, *constants, strides=[stride] * 2, pads=[kernel.shape[-1] // 2] * 4)

    def as_float(self) -> bytes:
        return bytes(self._model(self._constants, [self.output]).SerializeToString())

    def as_int8(self, samples: Inputs) -> bytes:
        model = self._model(self._rounded_constants(samples), [self.output])
        return bytes(quantised(model, samples).SerializeToString())

    def _rounded_constants(self, samples: Inputs) -> dict[str, Floats]:
        """Concrete is nearly flat, and plain rounding drowns what little varies. Two steps prevent that.

        Weak channels are amplified, and weighed down again by their readers, so that they get more codes.
        Then each bias takes back the mean error that rounding its kernel makes.
        """
        convolutions = [node for node in self._nodes.values() if node.op_type == "Conv"]
        means, peaks = self._channel_statistics({node.input[0] for node in convolutions}, samples)
        constants, gains = dict(self._constants), {}
        for maps, peak in peaks.items():
            if maker := self._convolution_behind(maps):
                gains[maps] = 1 / np.maximum(peak / peak.max(initial=1e-6), 1 / _MOST_GAIN)
                _, kernel, bias = maker.input
                constants[kernel] = constants[kernel] * gains[maps][:, None, None, None]
                constants[bias] = constants[bias] * gains[maps]
        for maps, kernel, bias in (node.input for node in convolutions):
            gain = gains.get(maps, np.ones_like(means[maps]))
            exact = constants[kernel] / gain[:, None, None]
            step = weight_steps(exact)
            constants[kernel] = np.round(exact / step) * step
            constants[bias] = constants[bias] + (exact - constants[kernel]).sum((2, 3)) @ (means[maps] * gain)
        return constants

    def _convolution_behind(self, maps: str) -> onnx.NodeProto | None:
        """If only steps that a gain passes through unchanged lie between."""
        node = self._nodes.get(maps)
        if node and node.op_type in ("Relu", "MaxPool"):
            return self._convolution_behind(node.input[0])
        return node if node and node.op_type == "Conv" else None

    def _channel_statistics(
        self, names: set[str], samples: Inputs
    ) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """The mean and the peak of each channel of these maps."""
        outputs = sorted(names)
        session = open_session(self._model(self._constants, outputs).SerializeToString())
        found = [
            [(maps.mean(axis=(0, 2, 3)), maps.max(axis=(0, 2, 3))) for maps in session.run(outputs, sample)]
            for sample in samples
        ]
        by_name = dict(zip(outputs, map(np.array, zip(*found, strict=True)), strict=True))
        means = {name: values[:, 0].mean(axis=0) for name, values in by_name.items()}
        return means, {name: values[:, 1].max(axis=0) for name, values in by_name.items()}

    def _model(self, constants: dict[str, Floats], outputs: list[str]) -> onnx.ModelProto:
        graph = make_graph(
            list(self._nodes.values()),
            "backbone",
            [make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, ["n", 3, TILE_PX, TILE_PX])],
            [make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 4) for name in outputs],
            [onnx.numpy_helper.from_array(values, name) for name, values in constants.items()],
        )
        return make_model(graph, opset_imports=[make_opsetid("", 17)], ir_version=9)
