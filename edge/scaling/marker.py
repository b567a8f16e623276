"""The scale from a printed ArUco marker on the surface, which also gives the angle of view."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Grey
from edge.records.scale import Lens, Scale
from edge.scaling.camera import NoScale

DICTIONARY = cv2.aruco.DICT_4X4_50
CELLS = 6  # along a side, with the black border
SMALLEST_SIDE_PX = 30
PRINT_UNCERTAINTY = 0.01
CORNER_UNCERTAINTY_PX = 0.15
_SEARCH_SIDE_PX = 1600
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float64)

Corners = NDArray[np.float64]


def marker_scale(grey: Grey, side_mm: float, lens: Lens | None) -> Scale:
    """From the largest marker in view."""
    rough_px = _find(grey)
    corners_px = _fit_corners(grey, rough_px, lens)
    margin_px = rough_px + (rough_px - rough_px.mean(axis=0)) * 2 / CELLS
    homography, _ = cv2.findHomography(corners_px, _SQUARE * side_mm)
    height, width = grey.shape
    middle_px = corners_px.mean(axis=0)
    depths = np.column_stack([_SQUARE * (width, height), np.ones(4)]) @ homography[2]
    if (depths / (homography[2] @ (*middle_px, 1))).min() < 0.1:
        raise NoScale("the marker is seen at too flat an angle; face the surface more squarely")

    # Turn and shift the marker's axes to follow the picture's, so that orientations keep their meaning.
    centre_px = np.array([width - 1, height - 1]) / 2
    origin, right, down = cv2.perspectiveTransform((centre_px + _SQUARE[[0, 1, 3]])[None], homography)[0]
    (a, c), (b, d) = right - origin, down - origin
    turn = np.eye(3)
    turn[:2] = cv2.getRotationMatrix2D(tuple(origin), float(np.degrees(np.arctan2(c - b, a + d))), 1)
    mm_per_px = float(np.sqrt(abs(a * d - b * c)))
    turn[:2, 2] += centre_px * mm_per_px - origin
    homography = turn @ homography

    side_px = cv2.contourArea(corners_px.astype(np.float32)) ** 0.5
    scale = Scale(
        source="marker",
        mm_per_px=float(f"{mm_per_px:.6g}"),
        uncertainty=round(PRINT_UNCERTAINTY + 2 * CORNER_UNCERTAINTY_PX / side_px, 4),
        lens=lens,
        homography=tuple(float(f"{value:.8g}") for value in (homography / homography[2, 2]).flat),
        marker_px=tuple((round(x), round(y)) for x, y in margin_px.tolist()),
        anchor_px=(round(float(middle_px[0]), 1), round(float(middle_px[1]), 1)),
        uncertainty_per_px=float(f"{4 * CORNER_UNCERTAINTY_PX / side_px**2:.3g}"),
    )
    frame_px = _SQUARE * (width - 1, height - 1)
    steps_mm = np.stack([scale.to_mm(frame_px + step) - scale.to_mm(frame_px) for step in np.eye(2)], axis=1)
    return replace(scale, coarsest_mm_per_px=float(f"{np.linalg.svd(steps_mm, compute_uv=False).max():.4g}"))


def _find(grey: Grey) -> Corners:
    """Look in a reduced picture first: it is far quicker, and most markers are large."""
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(DICTIONARY))
    for factor in sorted({-(-max(grey.shape) // _SEARCH_SIDE_PX), 1}, reverse=True):
        if min(grey.shape) < SMALLEST_SIDE_PX * factor:
            continue
        reduced = cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
        found, _, _ = detector.detectMarkers(reduced)
        largest = max(found, key=cv2.contourArea, default=None)
        if largest is not None and cv2.contourArea(largest) ** 0.5 * factor >= SMALLEST_SIDE_PX:
            return (np.reshape(largest, (4, 2)).astype(np.float64) + 0.5) * factor - 0.5
    raise NoScale(f"no marker of {SMALLEST_SIDE_PX} px or more is in view")


def _fit_corners(grey: Grey, rough_px: Corners, lens: Lens | None) -> Corners:
    """Where lines through the four edges meet. Far from the marker, a tenth of a pixel here matters."""
    lines = []
    for start, end in zip(rough_px, np.roll(rough_px, -1, axis=0), strict=True):
        length_px = np.hypot(*(end - start))
        outward = (end - start)[::-1] * (1, -1) / length_px
        offsets_px = np.linspace(-1, 1, 41) * np.clip(length_px / CELLS / 2, 3, 12)
        bases = np.linspace(start, end, 120)[12:-12]
        where = (bases[:, None] + offsets_px[:, None] * outward).astype(np.float32)
        levels = cv2.remap(grey, where[..., 0], where[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        rises = np.diff(levels.astype(np.float64), axis=1).clip(min=0) ** 2 + 1e-9
        shifts_px = rises @ ((offsets_px[1:] + offsets_px[:-1]) / 2) / rises.sum(axis=1)
        edge = bases + shifts_px[:, None] * outward
        dx, dy, x, y = cv2.fitLine(lens.undistort(edge) if lens else edge, cv2.DIST_HUBER, 0, 1e-3, 1e-5).flat
        lines.append((dy, -dx, float(dx) * y - float(dy) * x))
    meetings = np.cross(np.roll(np.array(lines, np.float64), 1, axis=0), lines)
    return np.asarray(meetings[:, :2] / meetings[:, 2:], np.float64)
