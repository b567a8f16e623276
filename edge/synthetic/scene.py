"""A whole frame of cast concrete, with cracks of known place and width."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from edge.records.arrays import Grey
from edge.synthetic.cracks import DrawnCrack, grow_branch, grow_crack, paint_crack
from edge.synthetic.noise import blotches, clouds, log_uniform

GRAIN_PATCH_PX = 512
PORES_PER_MEGAPIXEL = 110


@dataclass(frozen=True)
class Scene:
    grey: Grey
    cracks: tuple[DrawnCrack, ...]  # branches included


def draw_scene(seed: int, width_px: int = 5472, height_px: int = 3648, crack_count: int = 3) -> Scene:
    """Each crack keeps to its own band of the frame, so they can be counted."""
    rng = np.random.default_rng(seed)
    concrete = draw_concrete(rng, width_px, height_px)
    cracks: list[DrawnCrack] = []
    for band in range(crack_count):
        band_px = width_px / crack_count
        start_px = np.array([0, height_px * rng.uniform(0.05, 0.2)], np.float32)
        span_px = height_px * rng.uniform(0.5, 0.75)
        trunk = grow_crack(rng, start_px, np.pi / 2 + rng.uniform(-0.2, 0.2), span_px, rng.uniform(3, 9))
        trunk.path_px[:, 0] += (band + 0.5) * band_px - trunk.path_px[:, 0].mean()
        trunk.path_px[:] = np.clip(trunk.path_px, 0, (width_px - 1, height_px - 1))
        cracks.append(trunk)
        if band % 2:
            cracks.append(grow_branch(rng, trunk, min(band_px, span_px) / 4))
    return Scene(paint_crack(concrete, *cracks), tuple(cracks))


def draw_concrete(rng: Generator, width_px: int, height_px: int) -> Grey:
    """Mottled, streaked cement with sand grain and air pores."""
    coarse = (height_px // 8 + 1, width_px // 8 + 1)
    tone = 160 + 8 * clouds(rng, coarse, 110) + 4 * clouds(rng, coarse, 12) + 3 * clouds(rng, coarse, 9, 14)
    surface = cv2.resize(tone.astype(np.uint8), (width_px, height_px))
    for _ in range(width_px * height_px * PORES_PER_MEGAPIXEL // 10**6):
        x, y = int(rng.integers(width_px)), int(rng.integers(height_px))
        radius_px = 1 + int(log_uniform(rng, 1, 3) ** 2 * rng.random())
        axes_px = (radius_px, int(radius_px * rng.uniform(1, 1.6)))
        inside = float(surface[y, x] * rng.uniform(0.45, 0.85))
        cv2.ellipse(surface, (x, y), axes_px, rng.uniform(0, 180), 0, 360, (inside,), -1, cv2.LINE_AA)
    surface = cv2.GaussianBlur(surface, (3, 3), 0.8)

    # Fresh grain for 20 MP would take seconds; random cuts of one sheet look the same and never line up.
    sheet = (2 * GRAIN_PATCH_PX, 2 * GRAIN_PATCH_PX)
    sand = blotches(rng, sheet, 3.5)
    grain = 2 * blotches(rng, sheet, 1) + 4 * blotches(rng, sheet, 1.8) + sand * (2 + 2 * np.abs(sand))
    grain = (grain + 2.5 * blotches(rng, sheet, 9)).round().astype(np.int16)
    for top in range(0, height_px, GRAIN_PATCH_PX):
        for left in range(0, width_px, GRAIN_PATCH_PX):
            patch = surface[top : top + GRAIN_PATCH_PX, left : left + GRAIN_PATCH_PX]
            row, column = rng.integers(GRAIN_PATCH_PX, size=2)
            patch[:] = np.clip(patch + grain[row:, column:][: len(patch), : patch.shape[1]], 0, 255)
    return np.asarray(surface)
