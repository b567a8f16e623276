"""What the painters draw with."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from edge.records.arrays import Floats, Points


def strokes(size_px: int, paths: Sequence[Points], width_px: float, filled: bool = False) -> Floats:
    canvas = np.zeros((2 * size_px, 2 * size_px), np.uint8)
    fixed_point = [(path * 16).astype(np.int32) for path in paths]
    if filled:
        for outline in fixed_point:
            cv2.fillPoly(canvas, [outline], (255,), shift=3)
    else:
        cv2.polylines(canvas, fixed_point, False, (255,), max(1, round(2 * width_px - 1)), cv2.LINE_AA, 3)
    return cv2.resize(canvas, (size_px, size_px), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def arc(rng: Generator, size_px: int, length_px: float, heading_rad: float, bend_rad: float) -> Points:
    """A smooth curve through a random point; it turns by about `bend_rad` in all."""
    along = np.linspace(-1, 1, 40)
    headings = heading_rad + bend_rad * (rng.normal() * along + rng.normal() * along**2) / 2
    path = np.cumsum(np.stack([np.cos(headings), np.sin(headings)], axis=1), axis=0) * length_px / 40
    return np.asarray(path - path[20] + rng.uniform(0, size_px, 2), np.float32)


def built_heading_rad(rng: Generator) -> float:
    """Built things are mostly near level or plumb."""
    if rng.random() < 0.6:
        return float(rng.integers(2) * np.pi / 2 + rng.normal(0, 0.04))
    return rng.uniform(0, np.pi)


def shifted(rng: Generator, layer: Floats, distance_px: float) -> Floats:
    angle = rng.uniform(0, 2 * np.pi)
    move = np.array([[1, 0, distance_px * np.cos(angle)], [0, 1, distance_px * np.sin(angle)]])
    return np.asarray(cv2.warpAffine(layer, move, layer.shape[::-1], borderMode=cv2.BORDER_REPLICATE))


def cover(picture: Floats, layer: Floats, tone: float | Floats) -> Floats:
    picture += layer * (tone - picture)
    return layer
