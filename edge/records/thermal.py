"""The temperatures that came with a frame, and what they show."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from edge.records.arrays import Floats
from edge.records.crack import Path

Status = Literal["judged", "low_contrast", "unaligned"]


@dataclass(frozen=True)
class Placement:
    """Where a field of temperature samples lies on its frame."""

    first_px: tuple[float, float]  # the centre of the top left sample
    px_per_sample: float

    @classmethod
    def of_box(cls, box_px: list[float], shape: tuple[int, ...]) -> "Placement":
        left, top, right, _ = box_px
        px_per_sample = (right - left) / shape[1]
        return cls((left + px_per_sample / 2, top + px_per_sample / 2), px_per_sample)

    @property
    def matrix(self) -> Floats:
        """From samples to pixels, for OpenCV."""
        return np.column_stack([np.eye(2) * self.px_per_sample, self.first_px])

    def to_pixels(self, samples: Floats) -> Floats:
        return np.asarray(samples * self.px_per_sample + self.first_px)

    def to_samples(self, points_px: Floats) -> Floats:
        return np.asarray((points_px - self.first_px) / self.px_per_sample)

    def box_px(self, shape: tuple[int, ...]) -> list[float]:
        """The left, top, right and bottom edges of a field of this shape."""
        corners = np.array([(0, 0), shape[::-1]]) - 0.5
        return [round(float(edge), 2) for edge in self.to_pixels(corners).ravel()]


@dataclass(frozen=True)
class Thermogram:
    celsius: Floats  # upright
    emissivity: float
    has_photograph: bool  # if not, the frame's pixels are these temperatures, drawn in grey
    placement: Placement | None  # as the camera gave it; None if it did not say


@dataclass(frozen=True)
class ThermalLine:
    """A warm or cold line, in the frame's pixels."""

    paths_px: list[Path]
    length_px: float
    contrast_c: float  # negative if it is colder than the surface on either side


@dataclass(frozen=True)
class ThermalFindings:
    min_c: float
    max_c: float
    spread_c: float
    noise_c: float
    emissivity: float
    has_photograph: bool
    status: Status
    alignment: Literal["camera", "edges"] | None
    box_px: list[float] | None
    crack_contrasts_c: list[float | None]  # of each of the frame's cracks
    findings: list[ThermalLine]  # where the photograph shows no crack

    def as_record(self) -> dict[str, Any]:
        record = {key: value for key, value in vars(self).items() if key != "crack_contrasts_c"}
        return record | {"finding_count": len(self.findings), "findings": list(map(vars, self.findings))}


def thermal_text(thermal: dict[str, Any]) -> str:
    """A record's `thermal`, as a person should read it."""
    count = thermal["finding_count"]
    outcome = {
        "judged": f"{count or 'no'} thermal-only finding{'' if count == 1 else 's'}",
        "low_contrast": "too little contrast to judge; retake while the surface warms or cools",
        "unaligned": "not judged, as the file does not say how they line up with the photograph",
    }[thermal["status"]]
    return f"temperatures {thermal['min_c']:.1f} to {thermal['max_c']:.1f} °C: {outcome}"
