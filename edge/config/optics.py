"""The [optics] table: the rig's own sensor and lens. The defaults are the rig paper's."""

from pathlib import Path

from pydantic import PositiveFloat, PositiveInt, model_validator

from edge.config.section import Section


class OpticsSettings(Section):
    focal_mm: PositiveFloat = 8.0
    f_number: PositiveFloat = 8.0
    pixel_um: PositiveFloat = 2.4
    width_px: PositiveInt = 5472  # of the frames, as the camera delivers them
    height_px: PositiveInt = 3648
    near_mm: PositiveFloat = 200.0  # the working range, from the lens to the surface
    far_mm: PositiveFloat = 350.0
    focus_mm: PositiveFloat | None = None  # by default, where both ends of the range are equally sharp
    distance_mm: PositiveFloat | None = None  # a fixed stand-off, for a rig without a rangefinder
    lens_file: Path | None = None  # from `edge-calibrate lens`

    @model_validator(mode="after")
    def _possible(self) -> "OpticsSettings":
        for name in ("focus_mm", "distance_mm", "near_mm", "far_mm"):
            value = getattr(self, name)
            if value is not None and value <= self.focal_mm:
                raise ValueError(f"{name} is {value:g}, inside the focal length of {self.focal_mm:g} mm")
        if self.near_mm > self.far_mm:
            raise ValueError(f"near_mm is {self.near_mm:g}, beyond far_mm, which is {self.far_mm:g}")
        return self
