"""A crack, as traced and as measured."""

from dataclasses import dataclass
from typing import Any

from edge.records.arrays import Floats, Points


@dataclass(frozen=True)
class Trace:
    """The centre lines of one crack's mask, before anything is measured."""

    paths_px: tuple[Points, ...]  # each has two or more points, in order, 1 to 3 px apart
    mask_widths_px: tuple[Floats, ...]  # at each point: only a hint of how far to look
    confidence: float


@dataclass(frozen=True)
class Crack:
    paths_px: tuple[Points, ...]
    widths_px: tuple[Floats, ...]  # at each point of each path
    confidence: float
    length_px: float
    width_px: float
    max_width_px: float

    def as_record(self) -> dict[str, Any]:
        return {
            "paths_px": [path.astype(float).round(1).tolist() for path in self.paths_px],
            "confidence": round(self.confidence, 3),
            "length_px": round(self.length_px, 1),
            "width_px": round(self.width_px, 2),
            "max_width_px": round(self.max_width_px, 2),
        }
