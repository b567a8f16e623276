"""Drawn textures of sound concrete."""

import cv2
import numpy as np
from numpy.random import Generator

from edge.records.arrays import Floats
from edge.synthetic.clutter.brushes import shifted
from edge.synthetic.noise import blotches, clouds, log_uniform


def roughness(picture: Floats, across_px: int) -> float:
    """The usual contrast of the texture's features of this size."""
    sample = picture[::3]
    texture = cv2.blur(sample, (across_px, 1)) - cv2.blur(sample, (4 * across_px + 5, 1))
    return float(np.median(np.abs(texture[:, ::3])) / (sample.mean() + 1))


def aggregate(rng: Generator, size_px: int) -> Floats:
    """Anything from smooth paint to exposed gravel."""
    shape, stone_px, stretch = (size_px, size_px), log_uniform(rng, 1.7, 7), rng.choice([1, 1, 1.5, 2.5])
    stones = np.clip((blotches(rng, shape, stone_px, stretch) - rng.uniform(0, 1.3)) * 3, 0, 1)
    relief = stones * rng.uniform(-1, 0.7) + (shifted(rng, stones, 1.5) - stones) * rng.uniform(0, 1)
    relief += 0.3 * blotches(rng, shape, rng.uniform(1, 3), stretch) + 0.2 * clouds(rng, shape, 40)
    return np.asarray(128 * np.exp(relief * rng.uniform(0.15, 1) ** 2), np.float32)


def grit(rng: Generator, size_px: int) -> Floats:
    """Washed-out sand and gravel in hard light, seen from afar: about as fine and as dark as a crack."""
    grain_px, stretch = log_uniform(rng, 1.3, 3.5), rng.choice([1, 1, 1.4, 2])
    grains = (clouds if rng.random() < 0.3 else blotches)(rng, (size_px, size_px), grain_px, stretch)
    grains -= rng.uniform(0, 0.7) * shifted(rng, grains, rng.uniform(1.5, 3))
    if rng.random() < 0.4:  # dark stones in pale paste
        grains = -np.clip(3 * (grains - rng.uniform(0.3, 1.2)), 0, 2.5)
    return np.asarray(np.maximum(1 + rng.uniform(0.08, 0.3) * grains, 0.1), np.float32)


def cobbles(rng: Generator, size_px: int) -> Floats:
    """Coarse stones that stand proud of their bed, each with its own short shadow."""
    shape, stone_px = (size_px, size_px), log_uniform(rng, 4, 13)
    stones = np.clip((clouds(rng, shape, stone_px) - rng.uniform(0, 0.7)) * 6, 0, 1)
    shadows = np.maximum(shifted(rng, stones, rng.uniform(1, 3)) - stones, 0)
    tones = np.exp(rng.uniform(0.1, 0.3) * blotches(rng, shape, 1.5 * stone_px) + rng.uniform(-0.4, 0.2))
    bed = grit(rng, size_px) * (1 - rng.uniform(0.3, 0.85) * shadows)
    return np.asarray(bed + stones * (tones - bed), np.float32)
