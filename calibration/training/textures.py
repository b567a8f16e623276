"""Drawn textures of sound concrete."""

import numpy as np
from numpy.random import Generator

from edge.records.arrays import Floats
from edge.synthetic.clutter.brushes import shifted
from edge.synthetic.noise import blotches, clouds, log_uniform


def aggregate(rng: Generator, size_px: int) -> Floats:
    """Anything from smooth paint to exposed gravel."""
    shape, stone_px, stretch = (size_px, size_px), log_uniform(rng, 1.7, 7), rng.choice([1, 1, 1.5, 2.5])
    stones = np.clip((blotches(rng, shape, stone_px, stretch) - rng.uniform(0, 1.3)) * 3, 0, 1)
    relief = stones * rng.uniform(-1, 0.7) + (shifted(rng, stones, 1.5) - stones) * rng.uniform(0, 1)
    relief += 0.3 * blotches(rng, shape, rng.uniform(1, 3), stretch) + 0.2 * clouds(rng, shape, 40)
    return np.asarray(128 * np.exp(relief * rng.uniform(0.15, 1) ** 2), np.float32)


def grit(rng: Generator, size_px: int) -> Floats:
    """Washed-out sand and gravel in hard light, seen from afar: about as fine and as dark as a crack."""
    grains = blotches(rng, (size_px, size_px), log_uniform(rng, 1.3, 3.5), rng.choice([1, 1, 1.7]))
    grains -= rng.uniform(0, 0.7) * shifted(rng, grains, rng.uniform(1.5, 3))
    if rng.random() < 0.4:  # dark stones in pale paste
        grains = -np.clip(3 * (grains - rng.uniform(0.3, 1.2)), 0, 2.5)
    return np.asarray(np.maximum(1 + rng.uniform(0.08, 0.3) * grains, 0.1), np.float32)
