"""Random fields and curves with features of a chosen size."""

import cv2
import numpy as np
from numpy.random import Generator

from edge.records.arrays import Floats


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def blotches(rng: Generator, shape: tuple[int, ...], size_px: float, stretch: float = 1) -> Floats:
    """Smooth noise of about unit spread, with features `stretch` times as tall as they are wide."""
    height, width = shape
    cells = rng.standard_normal((int(height / size_px / stretch) + 2, int(width / size_px) + 2), np.float32)
    return np.asarray(cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC))


def clouds(rng: Generator, shape: tuple[int, ...], size_px: float, stretch: float = 1) -> Floats:
    """Blotches with ragged outlines."""
    field = 0.85 * blotches(rng, shape, size_px, stretch)
    for weight, finer in (0.45, 3), (0.25, 9):
        field += weight * blotches(rng, shape, max(size_px / finer, 1.5), stretch)
    return np.asarray(field, np.float32)


def zigzag(rng: Generator, along_px: Floats, step_px: float) -> Floats:
    """Noise of about unit spread along a line, with corners about `step_px` apart."""
    corners = np.cumsum(rng.uniform(0.4, 1.6, int(along_px[-1] / step_px * 1.5) + 4) * step_px) - step_px
    return np.asarray(np.interp(along_px, corners, rng.standard_normal(len(corners))), np.float32)
