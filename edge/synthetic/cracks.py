"""Cracks of known place and width."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from edge.records.arrays import Floats, Grey, Points
from edge.synthetic.noise import zigzag

SEGMENTS_AT_ONCE = 14


@dataclass(frozen=True)
class DrawnCrack:
    path_px: Points
    widths_px: Floats  # at each point

    @property
    def length_px(self) -> float:
        return float(np.linalg.norm(np.diff(self.path_px, axis=0), axis=1).sum())


def grow_crack(
    rng: Generator,
    start_px: Points,
    heading_rad: float,
    span_px: float,
    width_px: float,
    roughness: float = 0.16,
    width_spread: float = 0.2,
) -> DrawnCrack:
    """A fracture wanders at every scale, from its own width up to its span."""
    step_px = max(2.5, width_px / 4)
    along = np.linspace(0, span_px, int(span_px / step_px) + 2, dtype=np.float32)
    forward, aside = along.copy(), np.zeros_like(along)
    bend_px = max(5.0, width_px * 1.1) * rng.uniform(0.8, 1.8)
    while bend_px < max(span_px / 3, 8 * width_px):
        aside += roughness * bend_px * zigzag(rng, along, bend_px)
        forward += roughness * bend_px * zigzag(rng, along, bend_px) / 3
        bend_px *= 2.6
    cos, sin = np.cos(heading_rad), np.sin(heading_rad)
    path = np.stack([forward * cos - aside * sin, forward * sin + aside * cos], axis=1)
    swelling = 0.7 * (zigzag(rng, along, 2 * step_px) + zigzag(rng, along, 16 * step_px))
    widths = width_px * np.exp(width_spread * swelling)
    return DrawnCrack((path - path[0] + start_px).astype(np.float32), widths.astype(np.float32))


def grow_branch(rng: Generator, trunk: DrawnCrack, span_px: float, roughness: float = 0.16) -> DrawnCrack:
    """A finer crack that leaves the trunk and thins towards its tip."""
    fork = rng.integers(len(trunk.path_px) // 5, len(trunk.path_px) * 4 // 5 + 1)
    run_x, run_y = trunk.path_px[-1] - trunk.path_px[0]
    heading_rad = np.arctan2(run_y, run_x) + rng.choice([-1, 1]) * rng.uniform(0.4, 1.6)
    width_px = max(float(trunk.widths_px[fork]) * rng.uniform(0.4, 0.9), min(trunk.widths_px.mean(), 1.5))
    branch = grow_crack(rng, trunk.path_px[fork], heading_rad, span_px, width_px, roughness)
    taper = np.linspace(1, 0.6, len(branch.widths_px), dtype=np.float32)
    return DrawnCrack(branch.path_px, branch.widths_px * taper)


def opening(shape: tuple[int, ...], cracks: Iterable[DrawnCrack]) -> Grey:
    """The share of each pixel, out of 255, that the cracks cover; exact for widths below a pixel too."""
    canvas = np.zeros(shape, np.uint8)
    for crack in cracks:
        for first in range(0, len(crack.path_px) - 1, SEGMENTS_AT_ONCE):
            piece = slice(first, first + SEGMENTS_AT_ONCE + 1)
            _cover(canvas, crack.path_px[piece], crack.widths_px[piece] / 2)
    return canvas


def _cover(canvas: Grey, points: Points, radii_px: Floats) -> None:
    reach_px = radii_px.max() + 1
    left, top = np.maximum(points.min(axis=0) - reach_px, 0).astype(int)
    right, bottom = np.minimum(points.max(axis=0) + reach_px + 1, canvas.shape[::-1]).astype(int)
    if right <= left or bottom <= top:
        return
    x = np.arange(left, right, dtype=np.float32) - points[:-1, 0, None, None]
    y = np.arange(top, bottom, dtype=np.float32)[:, None] - points[:-1, 1, None, None]
    run_x, run_y = (points[1:] - points[:-1]).T[:, :, None, None]
    along = np.clip((x * run_x + y * run_y) / (run_x**2 + run_y**2 + 1e-6), 0, 1)
    distance = np.sqrt((x - along * run_x) ** 2 + (y - along * run_y) ** 2)
    radius = (radii_px[:-1] + radii_px[1:])[:, None, None] / 2
    covered = np.minimum(radius + 0.5 - distance, np.minimum(2 * radius, 1)).max(axis=0)
    window = canvas[top:bottom, left:right]
    np.maximum(window, (np.maximum(covered, 0) * 255 + 0.5).astype(np.uint8), out=window)


def paint_crack(surface: Grey, *cracks: DrawnCrack, darkness: float = 0.75, blur_px: float = 0.8) -> Grey:
    """A copy of the surface with the cracks on it. `darkness` is the share of light lost inside them."""
    lost = cv2.GaussianBlur(opening(surface.shape, cracks), (0, 0), blur_px)
    return np.asarray(cv2.subtract(surface, cv2.multiply(surface, lost, scale=darkness / 255)))
