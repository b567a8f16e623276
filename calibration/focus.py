"""Depth of field and resolution for a lens setting, and the best setting for a job."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from edge.config.optics import OpticsSettings
from edge.errors import UsageError
from edge.optics import Optics, finest_crack_px, focus_distance_mm

F_NUMBERS = (1.4, 2, 2.8, 4, 5.6, 8, 11, 16, 22)
PAPER_FOCUS_MM = 250.0
PAPER_CIRCLES_PER_DIAGONAL = 1500
CRACK_CIRCLE_PX = 2
MOTION_ALLOWED_PX = 2  # more starts to fade hairlines, whatever crack is wanted


@dataclass(frozen=True)
class Recommendation:
    possible: bool
    focus_mm: float
    f_number: float
    finest_crack_mm: float  # anywhere in the range, standing still
    max_speed_mm_s: float | None


def optics_of(rig: OpticsSettings) -> Optics:
    return Optics(rig.focal_mm, rig.f_number, rig.pixel_um / 1000, focus_distance_mm(rig))


def assumptions(given: dict[str, float], distance_mm: float | None, rig: OpticsSettings) -> dict[str, float]:
    """A focus and a working range that suit what was given, where the rig's own would not."""
    focal_mm = given.get("focal_mm", rig.focal_mm)
    if distance_mm and distance_mm <= focal_mm:
        raise UsageError(f"--distance-mm is {distance_mm:g}, inside the focal length of {focal_mm:g} mm")
    if given.keys() & {"near_mm", "far_mm"}:
        return {}
    places_mm = [mm for mm in (given.get("focus_mm"), distance_mm) if mm]
    assumed = {} if rig.model_fields_set & {"focus_mm", "near_mm", "far_mm"} else {"focus_mm": PAPER_FOCUS_MM}
    if all(rig.near_mm <= mm <= rig.far_mm for mm in places_mm):
        return assumed
    near_mm = max(0.8 * min(places_mm), (focal_mm + min(places_mm)) / 2)
    return assumed | {"near_mm": near_mm, "far_mm": 1.2 * max(places_mm)}


def describe(rig: OpticsSettings, distance_mm: float, circle_mm: float | None) -> dict[str, Any]:
    """A far limit at infinity is None."""
    optics = optics_of(rig)
    diagonal_mm = math.hypot(rig.width_px, rig.height_px) * optics.pixel_mm
    circle_mm = circle_mm or diagonal_mm / PAPER_CIRCLES_PER_DIAGONAL
    near_mm, far_mm = optics.sharp_range_mm(circle_mm)
    crack_near_mm, crack_far_mm = optics.sharp_range_mm(CRACK_CIRCLE_PX * optics.pixel_mm)
    figures = {
        "focal_mm": rig.focal_mm,
        "f_number": rig.f_number,
        "focus_mm": optics.focus_mm,
        "circle_mm": circle_mm,
        "circle_px": circle_mm / optics.pixel_mm,
        "dof_mm": optics.approximate_dof_mm(circle_mm),
        "near_mm": near_mm,
        "far_mm": far_mm,
        "near_2px_mm": crack_near_mm,
        "far_2px_mm": crack_far_mm,
        "fov_mm": optics.mm_per_px(distance_mm) * rig.width_px,
        "fov_height_mm": optics.mm_per_px(distance_mm) * rig.height_px,
        "airy_px": optics.airy_px,
    }
    distances_mm = sorted({rig.near_mm + (rig.far_mm - rig.near_mm) * step / 6 for step in range(7)})
    return _rounded(figures) | _at(optics, distance_mm) | {"range": [_at(optics, d) for d in distances_mm]}


def _at(optics: Optics, distance_mm: float) -> dict[str, float | None]:
    return _rounded(
        {
            "distance_mm": distance_mm,
            "mm_per_px": optics.mm_per_px(distance_mm),
            "defocus_px": optics.defocus_px(distance_mm),
            "blur_sigma_px": optics.blur_px(distance_mm),
            "finest_crack_mm": optics.finest_crack_mm(distance_mm),
        }
    )


def _rounded(figures: dict[str, float]) -> dict[str, float | None]:
    return {name: float(f"{value:.5g}") if math.isfinite(value) else None for name, value in figures.items()}


def recommend(rig: OpticsSettings, crack_mm: float, exposure_us: float) -> Recommendation:
    """The setting whose worst place in the range is best. Stopping down trades defocus for diffraction."""
    ends_mm = rig.near_mm, rig.far_mm
    settings = [
        replace(
            optics_of(rig),
            f_number=f_number,
            focus_mm=rig.near_mm * (rig.far_mm / rig.near_mm) ** (step / 100),
        )
        for f_number in F_NUMBERS
        for step in range(101)
    ]

    def worst_mm(optics: Optics) -> tuple[float, float]:
        """Among settings that the pixels limit alike, the less blurred one wins."""
        return max(map(optics.finest_crack_mm, ends_mm)), max(map(optics.blur_px, ends_mm))

    best = min(settings, key=worst_mm)
    finest_mm = worst_mm(best)[0]
    possible = finest_mm <= crack_mm
    travel_mm = min(_travel_allowed_mm(best, distance_mm, crack_mm) for distance_mm in ends_mm)
    speed_mm_s = float(f"{travel_mm / exposure_us * 1e6:.3g}") if possible else None
    return Recommendation(possible, round(best.focus_mm, 1), best.f_number, round(finest_mm, 3), speed_mm_s)


def _travel_allowed_mm(optics: Optics, distance_mm: float, crack_mm: float) -> float:
    """During one exposure. A smear of length L adds L²/12 to the blur's variance."""
    mm_per_px = optics.mm_per_px(distance_mm)
    smears_px = [MOTION_ALLOWED_PX * step / 200 for step in range(201)]
    blurs_px = [math.hypot(optics.blur_px(distance_mm), smear_px / 12**0.5) for smear_px in smears_px]
    fine = [
        s
        for s, blur in zip(smears_px, blurs_px, strict=True)
        if finest_crack_px(blur) * mm_per_px <= crack_mm
    ]
    return max(fine, default=0) * mm_per_px


def plot(rig: OpticsSettings, path: Path) -> None:
    import numpy as np
    from matplotlib.figure import Figure

    optics = optics_of(rig)
    distances_mm = np.linspace(max(rig.near_mm * 0.8, rig.focal_mm * 1.01), rig.far_mm * 1.2, 200).tolist()
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(f"{rig.focal_mm:g} mm at f/{rig.f_number:g}, focused at {optics.focus_mm:.0f} mm")
    blur, size = figure.subplots(1, 2)
    blur.plot(distances_mm, [optics.defocus_px(d) for d in distances_mm], label="defocus circle")
    blur.axhline(optics.airy_px, color="C1", label="Airy disc")
    blur.plot(distances_mm, [optics.blur_px(d) for d in distances_mm], color="C2", label="all blur, as σ")
    size.plot(distances_mm, [optics.finest_crack_mm(d) for d in distances_mm], label="finest crack")
    size.plot(distances_mm, [optics.mm_per_px(d) for d in distances_mm], label="one pixel")
    for axes, unit in ((blur, "pixels"), (size, "mm on the surface")):
        axes.axvspan(rig.near_mm, rig.far_mm, color="0.92", label="working range")
        axes.set(xlabel="distance, mm", ylabel=unit, ylim=(0, None))
        axes.legend()
    figure.savefig(path, dpi=120)
