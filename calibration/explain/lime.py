"""LIME: hide random sets of superpixels, and fit a linear model to the evidence that is left."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from calibration.explain.hiding import Hider
from calibration.explain.subject import Subject
from edge.records.arrays import Floats, Grey, Indices

SUPERPIXELS_A_SIDE = 7
_SPANS_PER_DEVIATION = 0.35  # how far in space counts as much as a standard deviation of brightness
_KERNEL_WIDTH = 0.25
_RIDGE = 1.0


def lime(subject: Subject, samples: int, rng: np.random.Generator, advance: Callable[[], None]) -> Floats:
    """For each pixel, how much its superpixel adds to the evidence."""
    labels, hider = superpixels(subject.tile), Hider(subject.tile)
    shown = rng.random((samples, labels.max() + 1)) < 0.5
    shown[0] = True
    evidence = np.empty(samples)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        readings = pool.map(lambda kept: subject.read(hider.hide(~kept[labels])), shown)
        for sample, reading in enumerate(readings):
            evidence[sample] = reading.evidence
            advance()

    cosine_distances = 1 - np.sqrt(shown.mean(axis=1))
    weights = np.exp(-0.5 * (cosine_distances / _KERNEL_WIDTH) ** 2)
    centred = shown - np.average(shown, axis=0, weights=weights)
    weighted = centred.T * weights
    ridge = _RIDGE * np.eye(shown.shape[1])
    return np.asarray(
        np.linalg.solve(weighted @ centred + ridge, weighted @ (evidence - evidence[0]))[labels]
    )


def superpixels(tile: Grey) -> Indices:
    """As SLIC makes them: k-means on place and brightness, started from a grid."""
    y, x = np.indices(tile.shape) * SUPERPIXELS_A_SIDE / np.reshape(tile.shape, (2, 1, 1))
    smooth = cv2.GaussianBlur(tile.astype(np.float32), (0, 0), 3)
    brightness = _SPANS_PER_DEVIATION * smooth / (tile.std() + 1)
    points = np.stack([x, y, brightness], axis=2).reshape(-1, 3).astype(np.float32)
    grid = (y.astype(np.int32) * SUPERPIXELS_A_SIDE + x.astype(np.int32)).reshape(-1, 1)
    rounds = (cv2.TERM_CRITERIA_MAX_ITER, 6, 0)
    labels = cv2.kmeans(points, SUPERPIXELS_A_SIDE**2, grid, rounds, 1, cv2.KMEANS_USE_INITIAL_LABELS)[1]
    return np.asarray(labels.reshape(tile.shape), np.intp)
