"""Surveys cut from one large picture, each frame with its own perspective, blur, light and noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from edge.records.arrays import Floats, Grey
from edge.synthetic.noise import blotches, clouds


@dataclass(frozen=True)
class Shake:
    """The most by which a frame differs from a perfect one."""

    tilt_deg: float = 10  # about each of two axes
    roll_deg: float = 5
    zoom: float = 0.08
    blur_px: float = 1.2
    light: float = 0.2  # overall, and again from one side to the other
    noise: float = 3  # grey levels


def fresh_concrete(rng: Generator, width_px: int, height_px: int) -> Grey:
    """Grain and pores that repeat nowhere."""
    shape = height_px, width_px
    tone = 160 + 7 * clouds(rng, shape, 500) + 2.5 * blotches(rng, shape, 9)
    tone += 3.5 * blotches(rng, shape, 3.5) + 4 * blotches(rng, shape, 1.8)
    tone -= 30 * np.maximum(blotches(rng, shape, 6) - 2.6, 0)
    return np.asarray(tone.clip(0, 255), np.uint8)


def plan_passes(
    rng: Generator, surface_px: tuple[int, int], frame_px: tuple[int, int], overlap: float, shake: Shake
) -> Iterator[Floats]:
    """Each frame's homography onto the surface, to and fro along the rows. The frames overhang its edges."""
    frame = np.array(frame_px, float)
    first, last = 0.4 * frame, surface_px - 0.4 * frame
    counts = np.ceil((last - first) / (frame * (1 - overlap))).astype(int) + 1
    columns, rows = (np.linspace(*along) for along in zip(first, last, counts, strict=True))
    for row, y in enumerate(rows):
        for x in columns[:: -1 if row % 2 else 1]:
            yield aim(rng, (x, y), frame_px, shake)


def aim(rng: Generator, centre_px: tuple[float, float], frame_px: tuple[int, int], shake: Shake) -> Floats:
    """The homography onto the surface of a pinhole camera with a 53° view."""
    angles_deg = rng.uniform(-1, 1, 3) * (shake.tilt_deg, shake.tilt_deg, shake.roll_deg)
    rotation = cv2.Rodrigues(np.radians(angles_deg))[0]
    focal_px, (width_px, height_px) = max(frame_px), frame_px
    camera = np.array([[focal_px, 0, (width_px - 1) / 2], [0, focal_px, (height_px - 1) / 2], [0, 0, 1]])
    distance_px = focal_px * (1 + rng.uniform(-shake.zoom, shake.zoom))
    seen = camera @ np.column_stack([rotation[:, :2], (0, 0, distance_px)])
    shift = np.array([[1, 0, centre_px[0]], [0, 1, centre_px[1]], [0, 0, 1]])
    return np.asarray(shift @ np.linalg.inv(seen))


def photograph(
    rng: Generator, surface: Grey, homography: Floats, frame_px: tuple[int, int], shake: Shake
) -> Grey:
    """Beyond the surface there is plain grey."""
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    seen = cv2.warpPerspective(surface, homography, frame_px, flags=flags, borderValue=cv2.mean(surface))
    level = cv2.GaussianBlur(seen.astype(np.float32), (0, 0), rng.uniform(0.2, 1) * shake.blur_px)
    overall, across, down = rng.uniform(-shake.light, shake.light, 3)
    x, y = (np.linspace(-0.5, 0.5, side_px, dtype=np.float32) for side_px in frame_px)
    light = np.float32(1 + overall) + np.float32(across) * x + np.float32(down) * y[:, None]
    noise = rng.standard_normal(level.shape, np.float32) * np.float32(rng.uniform(0.3, 1) * shake.noise)
    return np.asarray((level * light + noise + 0.5).clip(0, 255), np.uint8)
