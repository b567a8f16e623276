"""Compiled loops that read a dark line in the picture. Points and headings are complex numbers, x + iy."""

import cmath

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Grey
from edge.vision.compiled import loop, step

Places = NDArray[np.complex64]

STEP_PX = 3.0
CELL_PX = 4  # of the grid that says which path lies where
_TURNS_RAD = np.array([0, -0.15, 0.15, -0.35, 0.35, -0.6, 0.6])
_TURN_COST = 0.15  # of the contrast, for each radian
_WIDEST_BEND_RAD = 1.1  # any more is another line that the crack runs into
_PICTURE = "Array(u1, 2, 'A', readonly=True)"


@step()
def _level(grey: Grey, place: complex) -> float:
    height, width = grey.shape
    x, y = min(max(int(place.real + 0.5), 0), width - 1), min(max(int(place.imag + 0.5), 0), height - 1)
    return float(grey[y, x])


@step()
def _contrast(grey: Grey, place: complex, heading: complex, width_px: float) -> float:
    """How much darker a short piece of line is than its darker side, as a share of that side."""
    core, flank = heading * 0.3j * max(width_px - 3, 0.0), heading * 1j * (0.6 * width_px + 2.5)
    middle = left = right = 0.0
    for ahead in (-1.0, 1.0):
        here = place + ahead * (1.5 * heading)
        middle += _level(grey, here + ahead * core)
        left += _level(grey, here - flank)
        right += _level(grey, here + flank)
    return 1 - middle / max(min(left, right), 1.0)


@loop(f"f4[::1]({_PICTURE}, c8[::1], c8[::1], f4[::1])")
def contrasts_at(grey: Grey, places: Places, headings: Places, widths_px: Floats) -> Floats:
    """Of the darkest line that passes within about two pixels of each place."""
    contrasts = np.empty(len(places), np.float32)
    for at in range(len(places)):
        best = -1.0
        for aside_px in (-1.3, 0.0, 1.3):
            place = places[at] + headings[at] * 1j * aside_px
            best = max(best, _contrast(grey, place, complex(headings[at]), float(widths_px[at])))
        contrasts[at] = best
    return contrasts


@loop(f"UniTuple(i8, 2)({_PICTURE}, i4[:, ::1], i8, c16, c16, f8, f8, c8[::1])")
def follow(
    grey: Grey,
    taken: NDArray[np.int32],
    path: int,
    place: complex,
    heading: complex,
    width_px: float,
    least_contrast: float,
    trail: Places,
) -> tuple[int, int]:
    """Walks on from a path's end while the line stays dark, until `trail` is full or a taken cell is met.

    Returns the number of steps, and what that cell holds, or 0.
    """
    height, width = grey.shape
    first_heading, ahead_px = heading, max(STEP_PX, width_px / 2)
    for steps in range(len(trail)):
        best, best_heading = -1.0, heading
        for turn in _TURNS_RAD:
            tried = heading * cmath.rect(1.0, turn)
            contrast = _contrast(grey, place + ahead_px * tried, tried, width_px) * (
                1 - _TURN_COST * abs(turn)
            )
            if contrast > best:
                best, best_heading = contrast, tried
        place += STEP_PX * best_heading
        heading = (heading + best_heading) / abs(heading + best_heading)
        inside = 0 <= place.real <= width - 1 and 0 <= place.imag <= height - 1
        if (
            best < least_contrast
            or not inside
            or abs(cmath.phase(heading / first_heading)) > _WIDEST_BEND_RAD
        ):
            return steps, 0
        trail[steps] = place
        reach = int(width_px / 2) + 2
        for aside_px in range(-reach, reach + 1, 2):
            beside = place + heading * 1j * aside_px
            x, y = min(max(int(beside.real), 0), width - 1), min(max(int(beside.imag), 0), height - 1)
            met = taken[y // CELL_PX, x // CELL_PX]
            if met and (met != path or steps * STEP_PX > width_px + 4 * CELL_PX):
                return steps + 1, met
    return len(trail), 0
