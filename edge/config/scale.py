"""The [scale] table: where millimetres come from. It applies to every frame, photographs included."""

from pathlib import Path

from pydantic import Field, model_validator

from edge.config.section import Section


class ScaleSettings(Section):
    mm_per_px: float | None = Field(default=None, ge=1e-5, le=1e3)
    distance_mm: float | None = Field(default=None, gt=0, le=1e7)  # from the lens to the surface
    distances: Path | None = None  # a CSV of distances, by photograph or folder
    marker_mm: float | None = Field(default=None, gt=0, le=1e4)  # the side of the marker's black square
    photographs_from_rig: bool = False  # pictures that name no camera were taken with [optics]
    distance_uncertainty: float = Field(default=0.03, ge=0, lt=1)  # as a share of the distance
    tilt_deg: float = Field(default=15.0, ge=0, le=60)  # how far from square-on the camera may be

    @model_validator(mode="after")
    def _one_source(self) -> "ScaleSettings":
        if self.mm_per_px is not None and self.distance_mm is not None:
            raise ValueError("give mm_per_px or distance_mm, not both")
        return self
