"""Thin-lens optics: scale, depth of field, blur, and the finest crack that they leave visible.

Distances run from the lens to the surface. A blur is the σ of the Gaussian that spreads light as much.
"""

import math
from dataclasses import dataclass
from typing import Any

from edge.config.optics import OpticsSettings
from edge.records.scale import Scale

WAVELENGTH_MM = 550e-6
PIXEL_BLUR_PX = 0.5  # the pixel's own area, and demosaicing
# The finest crack that the detector finds, in a sharp picture and for each pixel of blur.
FINEST_CRACK_PX, FINEST_CRACK_PER_BLUR = 1.0, 1.0


@dataclass(frozen=True)
class Optics:
    focal_mm: float
    f_number: float
    pixel_mm: float
    focus_mm: float

    def mm_per_px(self, distance_mm: float) -> float:
        return distance_mm * self.pixel_mm / self.focal_mm

    def approximate_dof_mm(self, circle_mm: float) -> float:
        """The rig paper's equation 2, which holds well short of the hyperfocal distance."""
        return 2 * self.focus_mm**2 * self.f_number * circle_mm / self.focal_mm**2

    def sharp_range_mm(self, circle_mm: float) -> tuple[float, float]:
        """Where the blur circle is no wider than this. The far limit may be infinite."""
        share = self.f_number * circle_mm * (self.focus_mm - self.focal_mm) / self.focal_mm**2
        return self.focus_mm / (1 + share), self.focus_mm / (1 - share) if share < 1 else math.inf

    def defocus_px(self, distance_mm: float) -> float:
        """The blur circle's diameter."""
        aperture_px = self.focal_mm / self.f_number / self.pixel_mm
        return (
            aperture_px
            * self.focal_mm
            / (self.focus_mm - self.focal_mm)
            * abs(1 - self.focus_mm / distance_mm)
        )

    @property
    def airy_px(self) -> float:
        """The Airy disc's diameter, to its first dark ring."""
        return 2.44 * WAVELENGTH_MM * self.f_number / self.pixel_mm

    def blur_px(self, distance_mm: float) -> float:
        return math.hypot(self.defocus_px(distance_mm) / 4, 0.42 * self.airy_px / 2.44, PIXEL_BLUR_PX)

    def finest_crack_mm(self, distance_mm: float) -> float:
        return finest_crack_px(self.blur_px(distance_mm)) * self.mm_per_px(distance_mm)


def focus_distance_mm(rig: OpticsSettings) -> float:
    """The configured focus, or else the one that blurs both ends of the working range equally."""
    return rig.focus_mm or 2 * rig.near_mm * rig.far_mm / (rig.near_mm + rig.far_mm)


def finest_crack_px(blur_px: float) -> float:
    """Blur spreads a thin crack's darkness out, so the width needed to show grows in step with it."""
    return max(FINEST_CRACK_PX, FINEST_CRACK_PER_BLUR * blur_px)


def scale_record(scale: Scale | None, blur_px: float | None) -> dict[str, Any]:
    """What a frame's record says about its scale, and about what "clear" means in it."""
    finest_px = None if blur_px is None else finest_crack_px(blur_px)
    mm_per_px = scale and (scale.coarsest_mm_per_px or scale.mm_per_px)
    return {
        "mm_per_px": scale and scale.mm_per_px,
        "scale_source": scale and scale.source,
        "calibration": scale and scale.lens and scale.lens.id,
        "scale": scale and scale.as_record(),
        "finest_crack_px": finest_px and round(finest_px, 2),
        "finest_crack_mm": round(finest_px * mm_per_px, 3) if mm_per_px and finest_px else None,
    }
