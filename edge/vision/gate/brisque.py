"""BRISQUE (Mittal, Moorthy and Bovik, 2012) from a tile's moments: 0 is pristine and 100 is worst.

Each tile gets the score that OpenCV gives that tile alone.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats

# The shapes of generalised Gaussian that the fit chooses from, and each one's (E|x|)² ÷ E(x²).
_SHAPES = np.geomspace(0.2, 10, 500)
_RATIOS = np.array([math.gamma(2 / s) ** 2 / (math.gamma(1 / s) * math.gamma(3 / s)) for s in _SHAPES])


def brisque_scores(moments: Floats) -> Floats:
    model = _model()
    lowest, highest = model["feature_range"]
    features = 2 * (_features(moments) - lowest) / (highest - lowest) - 1
    features, vectors = features.astype(np.float32), model["support_vectors"].astype(np.float32)
    # einsum, as a matrix product would wake BLAS's threads.
    overlaps = np.einsum("tf,fv->tv", features, np.ascontiguousarray(vectors.T))
    distances = np.square(features).sum(axis=1)[:, None] + np.square(vectors).sum(axis=1) - 2 * overlaps
    scores = (
        np.einsum("tv,v->t", np.exp(-float(model["gamma"]) * distances), model["weights"]) + model["offset"]
    )
    # A flat tile has no distribution to fit. OpenCV scores it 0.
    return np.asarray(np.nan_to_num(scores).clip(0, 100), np.float32)


def _features(moments: Floats) -> NDArray[np.float64]:
    """The 36 parameters of the asymmetric generalised Gaussians that match the moments."""
    size, square, signed, above, below = np.moveaxis(moments.astype(np.float64), -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        left, right = np.sqrt((square - signed) / 2 / below), np.sqrt((square + signed) / 2 / above)
        skew = left / right
        ratio = size**2 / square * (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    shape = np.interp(ratio, _RATIOS, _SHAPES)
    mean = (right - left) * np.sqrt(np.clip(ratio, _RATIOS[0], _RATIOS[-1]))
    pixels = np.stack([shape, (left**2 + right**2) / 2], axis=-1)[:, :, 0]
    pairs = np.stack([shape, mean, left**2, right**2], axis=-1)[:, :, 1:].reshape(-1, 2, 16)
    return np.concatenate([pixels, pairs], axis=2).reshape(-1, 36)


@cache
def _model() -> dict[str, NDArray[np.float64]]:
    with np.load(Path(__file__).with_name("data") / "brisque.npz") as arrays:
        return dict(arrays)
