"""A crack, as traced and as measured. Every uncertainty is half of a 95% interval."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from edge.records.arrays import Floats, Points
from edge.records.severity import DEFAULT_TABLE, SeverityTable

Path = list[list[float]]  # [x, y] of each point

# Below the first width nothing is resolved. Below the second the width rests on the prior for darkness,
# which is of no use once it leaves open the whole way from a crack that is noted to one that is repaired.
UNRESOLVED_PX, PRIOR_BOUND_PX, USEFUL_UNCERTAINTY_MM = 0.4, 2.5, 0.2


@dataclass(frozen=True)
class Trace:
    """The centre lines of one crack's mask, before anything is measured."""

    paths_px: tuple[Points, ...]  # each has two or more points, in order, 1 to 3 px apart
    mask_widths_px: tuple[Floats, ...]  # at each point: only a hint of how far to look
    confidence: float


@dataclass(frozen=True)
class Millimetres:
    """A crack's size on the surface."""

    length: float
    width: float
    max_width: float
    width_uncertainty: float
    max_width_uncertainty: float
    resolved: bool  # if not, only the upper bound of the width means anything


@dataclass(frozen=True)
class Crack:
    paths_px: list[Path]
    widths_px: list[list[float]]  # at each point of each path
    confidence: float
    length_px: float
    width_px: float  # the median along it
    max_width_px: float
    max_width_at_px: list[float]
    width_uncertainty_px: float
    orientation_deg: float  # anticlockwise from the picture's horizontal, 0 to 180
    pattern: str
    light_filled: bool
    mm: Millimetres | None

    def as_record(self, table: SeverityTable = DEFAULT_TABLE) -> dict[str, Any]:
        record = {**vars(self), **dict.fromkeys(_SCALED_KEYS)}
        if (mm := record.pop("mm")) is None:
            return record
        least_mm, most_mm = mm.max_width - mm.max_width_uncertainty, mm.max_width + mm.max_width_uncertainty
        record.update(length_mm=mm.length, width_uncertainty_mm=mm.width_uncertainty)
        if not mm.resolved:
            # A bound is rounded up, to the digits that people are shown.
            return record | {"width_under_mm": math.ceil(round(most_mm * 100, 6)) / 100}
        mildest, worst = table.grade(least_mm), table.grade(most_mm)
        return record | {
            "width_mm": mm.width,
            "max_width_mm": mm.max_width,
            "max_width_uncertainty_mm": mm.max_width_uncertainty,
            "severity": table.grade(mm.max_width),
            "severity_range": None if mildest == worst else [mildest, worst],
        }


_SCALED_KEYS = (
    "length_mm",
    "width_mm",
    "max_width_mm",
    "width_uncertainty_mm",
    "max_width_uncertainty_mm",
    "width_under_mm",
    "severity",
    "severity_range",
)


def is_unresolved(width_px: Any, uncertainty_mm: Any) -> Any:
    """Of numbers or of arrays. The uncertainty is the profile's own, without the scale's."""
    return (width_px < UNRESOLVED_PX) | (
        (width_px < PRIOR_BOUND_PX) & (uncertainty_mm > USEFUL_UNCERTAINTY_MM)
    )


def rescaled(
    crack: Mapping[str, Any], mm_per_px: float, doubt: float, table: SeverityTable
) -> dict[str, Any]:
    """A crack's record under another scale, which may be wrong by the share `doubt`."""
    width, widest, own = (
        crack[key] * mm_per_px for key in ("width_px", "max_width_px", "width_uncertainty_px")
    )
    own_at_widest = own * max(1, widest / width if width else 1)
    sizes = width, widest, math.hypot(own, width * doubt), math.hypot(own_at_widest, widest * doubt)
    width, widest, uncertainty, max_uncertainty = (round(size, 3) for size in sizes)
    resolved = not is_unresolved(crack["max_width_px"], own_at_widest)
    length = round(crack["length_px"] * mm_per_px, 1)
    mm = Millimetres(length, width, widest, uncertainty, max_uncertainty, resolved)
    in_pixels = {field.name: crack[field.name] for field in fields(Crack) if field.name != "mm"}
    return {**crack, **Crack(**in_pixels, mm=mm).as_record(table)}


def width_text(crack: Mapping[str, Any]) -> str:
    """The typical width in a crack's record, as a person should read it."""
    if crack["width_under_mm"] is not None:
        return f"under {crack['width_under_mm']:.2f} mm"
    if crack["width_mm"] is None:
        return f"{crack['width_px']:.1f} px"
    digits = 2 if crack["width_uncertainty_mm"] >= 0.01 else 3
    return f"{crack['width_mm']:.{digits}f} ± {crack['width_uncertainty_mm']:.{digits}f} mm"


def max_width_text(crack: Mapping[str, Any]) -> str:
    """The width that its grade goes by."""
    at_widest = {key: crack[f"max_{key}"] for key in ("width_px", "width_mm", "width_uncertainty_mm")}
    return width_text(at_widest | {"width_under_mm": crack["width_under_mm"]})


def length_text(crack: Mapping[str, Any]) -> str:
    return f"{crack['length_px']:.0f} px" if crack["length_mm"] is None else f"{crack['length_mm']:.0f} mm"


def grade_text(crack: Mapping[str, Any]) -> str | None:
    """Its severity, or the grades that its uncertainty spans."""
    return " to ".join(crack["severity_range"] or ()) or crack["severity"] or None
