"""Centre each station on its crack, and measure the width there."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Grey, Indices, Points
from edge.vision.groups import median_by, sum_by, sum_rows_by
from edge.vision.width.estimate import estimate_widths
from edge.vision.width.profiles import OFFSETS, apparent_widths, find_centres, middle, read_darkness
from edge.vision.width.stations import Stations

WIDEST_IN_SAMPLES = 11  # a wider mask doubles the distance between samples
_STRIDE_LEVELS = 7
_LIGHT_MARGIN = 0.04


@dataclass(frozen=True)
class Sections:
    """One value per station."""

    points_px: Points
    normals: Points
    widths_px: Floats
    uncertainties: Floats  # as a share of the width
    light: NDArray[np.bool_]


def measure_sections(grey: Grey, stations: Stations, points_px: Points, mask_widths_px: Floats) -> Sections:
    mask_widths_px = stations.running_median(
        mask_widths_px, taps=5, stride=max(1, round(8 / stations.spacing_px))
    )
    levels = np.ceil(np.log2(np.maximum(mask_widths_px / WIDEST_IN_SAMPLES, 1))).clip(max=_STRIDE_LEVELS - 1)
    strides_px = 2**levels
    mask_widths = mask_widths_px / strides_px
    # The parts of one crack that are sampled alike share one fit.
    _, leaders, parts = np.unique(
        stations.crack * _STRIDE_LEVELS + levels.astype(np.intp), return_index=True, return_inverse=True
    )

    points_px = stations.smooth(points_px, sigma_px=2.5)
    chords_px = np.maximum(mask_widths_px / 2, 5)  # a wide crack's direction is not that of each bump in it
    strides = stations.normals(points_px, chords_px) * strides_px[:, None]
    darkness = read_darkness(grey, points_px, strides, cv2.INTER_LINEAR)
    light = _light_filled(darkness, parts, mask_widths)
    signs = np.where(light, np.float32(-1), np.float32(1))
    shifts = find_centres(darkness * signs, mask_widths)
    usual = stations.running_median(shifts, taps=5)
    shifts = np.where(np.abs(shifts - usual) > 1.5, usual, shifts)  # drawn off by a pit or a branch
    points_px = stations.smooth(points_px + shifts[:, None] * strides, sigma_px=1.3)
    points_px = stations.straighten(points_px, mask_widths_px / np.float32(4))
    points_px = points_px.clip(0, np.array(grey.shape[::-1], np.float32) - 1)

    normals = stations.normals(points_px, chords_px)
    darkness = read_darkness(grey, points_px, normals * strides_px[:, None], cv2.INTER_CUBIC) * signs
    widths, uncertainties = _widths(darkness, parts, strides_px[leaders])
    return Sections(points_px, normals, widths * strides_px, uncertainties, light)


def _light_filled(darkness: Floats, parts: Indices, mask_widths: Floats) -> NDArray[np.bool_]:
    """Only when plainly so: a faint dark crack often has lighter rims, from wear or from sharpening."""
    inside = darkness * (np.abs(OFFSETS)[:, None] <= mask_widths / 2 + 1)
    lighter = sum_by(parts, -inside.min(axis=0) - _LIGHT_MARGIN)
    return np.asarray(lighter > 1.5 * sum_by(parts, inside.max(axis=0)))[parts]


def _widths(darkness: Floats, parts: Indices, strides_px: Floats) -> tuple[Floats, Floats]:
    """Fit each part's mean profile, then share the fitted width out by how wide each station looks."""
    apparent, _ = apparent_widths(darkness, 0.7)
    usual_apparent = median_by(parts, apparent)[parts]
    apparent = np.maximum(apparent, usual_apparent)
    # A stain that the crack runs through darkens its rims as well, and is taken off.
    beyond = np.abs(OFFSETS)[:, None] - apparent / 2
    rims = (np.abs(beyond - 3.5) <= 1).astype(np.float32)
    stains = (darkness * rims).sum(axis=0) / rims.sum(axis=0).clip(min=1)
    own = (darkness - stains) / (1 - stains.clip(max=0.7))
    window = (2.5 - beyond).clip(0, 1)
    areas, stained = ((profiles * window).sum(axis=0).clip(min=0.01) for profiles in (own, darkness))

    # Pits, junctions, stains and gaps stay out of the mean.
    usual = median_by(parts, stained)[parts]
    weights = 1 / (1 + (np.log(stained / usual) / 0.35) ** 4)
    weights /= sum_by(parts, weights)[parts]
    profiles = sum_rows_by(parts, np.asarray(cv2.transpose(darkness * weights))).T.astype(np.float32)
    fit = estimate_widths(profiles, strides_px)

    # Where a crack is wide enough to show its darkness, that may vary along it without changing its width.
    flat = apparent / 2 - 1.5 * fit.blurs[parts]
    cores = middle(own, flat.clip(min=0)).clip(min=0.5 * fit.darkness[parts])
    shown = flat.clip(0, 1)
    looks = areas / (shown * cores + (1 - shown) * fit.darkness[parts])
    widths = looks * (fit.widths / median_by(parts, looks))[parts]
    return widths, (fit.uncertainties / fit.widths)[parts]
