"""Static int8, for the default model's networks and the papers' backbones alike."""

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
from onnxruntime import quantization

from edge.records.arrays import Floats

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


class _Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: Iterable[dict[str, Floats]]) -> None:
        self._samples = iter(samples)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._samples, None)
