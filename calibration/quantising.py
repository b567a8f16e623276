"""Static int8, for the default model's networks and the papers' backbones alike."""

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization

from edge.records.arrays import Floats

_LARGEST_WEIGHT_CODE = 64  # in the quantiser's reduced range

# The quantiser always advises a step that our graphs, already folded, do not need.
logging.getLogger().addFilter(lambda record: "pre-processing" not in str(record.msg))


def quantised(
    model: onnx.ModelProto, samples: Iterable[dict[str, Floats]], **options: Any
) -> onnx.ModelProto:
    """The samples set each layer's range."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "int8.onnx"
        quantization.quantize_static(
            model,
            path,
            _Reader(samples),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # full-range weights overflow on x86 without VNNI
            extra_options=options,
        )
        return onnx.load(path)


def weight_steps(kernels: Floats) -> Floats:
    """The int8 step that the quantiser will give each kernel."""
    largest = np.abs(kernels).max(axis=(1, 2, 3), keepdims=True, initial=1e-20)
    return np.asarray(largest / _LARGEST_WEIGHT_CODE)


def round_kernels(model: onnx.ModelProto) -> None:
    """Moves each weight to an int8 step, in place, and carries its rounding error on to the next.

    Neighbouring pixels are alike, so such errors cancel. Rounded one by one, they add up along a kernel.
    """
    for stored in (each for each in model.graph.initializer if len(each.dims) == 4):
        kernels = onnx.numpy_helper.to_array(stored)
        steps = weight_steps(kernels)
        totals = (kernels / steps).reshape(len(kernels), -1).cumsum(axis=1, dtype=np.float64)
        codes = np.diff(totals.round(), prepend=0).astype(np.float32)
        stored.raw_data = (codes.reshape(kernels.shape) * steps).tobytes()


class _Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: Iterable[dict[str, Floats]]) -> None:
        self._samples = iter(samples)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._samples, None)
