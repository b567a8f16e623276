"""BRISQUE (Mittal, Moorthy and Bovik, 2012): 0 is pristine and 100 is worst.

Each tile gets the score that OpenCV gives that tile alone. The work is split so that the part which reads
pixels runs on a few tiles at a time, and the fit and the regression run once for the whole frame.
"""

import math
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import gamma

from edge.records.arrays import Floats, Grey

_REACH_PX = 3  # of the 7×7 window
# Dot products are cut short, to stay in the first-level cache and on one thread of BLAS. NumPy also keeps
# the GIL unless a product has over 500 results, which six tiles or more then give.
_RUNS_PER_TILE = 28

# The shapes of generalised Gaussian that the fit chooses from, and each one's (E|x|)² ÷ E(x²).
_SHAPES = np.arange(0.2, 10, 0.001)
_RATIOS = gamma(2 / _SHAPES) ** 2 / (gamma(1 / _SHAPES) * gamma(3 / _SHAPES))


def brisque_moments(tiles: Grey) -> Floats:
    """What the score needs from a stack of tiles, as tile × scale × series × moment.

    The series are the normalised pixels, then their products with the neighbour to the right, below, below
    right and below left. The moments are the means of |x|, x², x|x|, x > 0 and x < 0.
    """
    count, height, width = tiles.shape
    full = np.empty((count, height + 2 * _REACH_PX, width), np.float32)
    half = np.empty((count, max(1, height // 2) + 2 * _REACH_PX, max(1, width // 2)), np.float32)
    inside = np.s_[:, _REACH_PX:-_REACH_PX]
    np.multiply(tiles, np.float32(1 / 255), out=full[inside])
    for tile, halved in zip(full[inside], half[inside], strict=True):
        cv2.resize(tile, halved.shape[::-1], halved, interpolation=cv2.INTER_CUBIC)
    return np.stack([_moments_at_scale(full), _moments_at_scale(half)], axis=1)


def _moments_at_scale(padded: Floats) -> Floats:
    count, height, width = padded.shape[0], padded.shape[1] - 2 * _REACH_PX, padded.shape[2]
    # Each tile is laid flat with zeros after every row and below the last, so that a neighbour is a fixed
    # step away and a pair that leaves the tile adds nothing.
    stride = (width // 8 + 1) * 8
    planes = np.empty((3, count, padded.shape[1], stride), np.float32)
    _normalise(padded, out=planes[2, :, :, :width])
    planes[2, :, :, width:] = 0
    planes[2, :, height:] = 0
    flat = planes.reshape(3, count, -1)
    counts = _sign_counts(flat[2], height, stride)
    return np.concatenate([_power_sums(flat, height, stride), counts], axis=2) / np.float32(height * width)


def _normalise(padded: Floats, out: Floats) -> None:
    """Mean-subtracted, contrast-normalised pixels, in the top rows of each tile of `out`. Spoils `padded`.

    Where a tile is flat, rounding decides which values count as zero, so this keeps OpenCV's order of steps.
    """
    padded[:, :_REACH_PX] = padded[:, _REACH_PX, None]
    padded[:, -_REACH_PX:] = padded[:, -_REACH_PX - 1, None]
    pixels = padded.reshape(-1, padded.shape[2])
    mean, spread = (
        cv2.GaussianBlur(values, (7, 7), 7 / 6, borderType=cv2.BORDER_REPLICATE)
        for values in (pixels, np.square(pixels))
    )
    pixels -= mean
    spread -= np.square(mean, out=mean)
    cv2.sqrt(spread, spread)
    np.add(spread, np.float32(1 / 255), out=spread)
    cv2.divide(pixels[_REACH_PX:], spread[_REACH_PX:], out.reshape(pixels.shape)[:-_REACH_PX])


def _power_sums(planes: Floats, height: int, stride: int) -> Floats:
    """Sums of |x|, x² and x|x|. Each is a dot product, as |ab| = |a||b|. Takes x in the last plane."""
    size, square, signed = planes
    cv2.patchNaNs(signed, 0)  # from variances that rounded to below zero
    np.abs(signed, out=size)
    np.square(size, out=square)
    signed *= size
    run_count = math.gcd(height, _RUNS_PER_TILE)
    run, step = height // run_count * stride, planes.itemsize
    # plane × tile × run × how far the run is shifted × position × 1
    runs = as_strided(
        planes,
        (*planes.shape[:2], run_count, stride + 2, run, 1),
        (*planes.strides[:2], run * step, step, step, step),
    )
    here = runs[:, :, :, :1].swapaxes(-1, -2)
    partners = (np.ones((run, 1), np.float32), runs[:, :, :, 1:2], runs[:, :, :, stride - 1 :])
    sums = np.concatenate([here @ partner for partner in partners], axis=3).sum(axis=(2, 4, 5))
    series = [0, 1, 3, 4, 2]  # in memory, below left comes before below
    return np.asarray(sums.transpose(1, 2, 0)[:, series])


def _sign_counts(values: Floats, height: int, stride: int) -> Floats:
    """How many of each series are above and below zero, counted on packed bits."""
    signs = np.empty((2, *values.shape), np.bool_)
    np.greater(values, 0, out=signs[0])
    np.less(values, 0, out=signs[1])
    row, length = stride // 8, height * stride // 8
    bits, right = np.packbits(signs, axis=2), np.packbits(signs[:, :, 1:], axis=2)
    here, below = np.s_[:, :, :length], np.s_[:, :, row : row + length]
    pairs = [(bits, right[here]), (bits, bits[below]), (bits, right[below]), (right, bits[below])]
    series = np.empty((5, 2, len(values), length), np.uint8)
    series[0] = bits[here]
    for product, (first, second) in zip(series[1:], pairs, strict=True):
        # Like signs make a product above zero, and unlike signs one below.
        np.bitwise_or(first[here][0] & second, first[here][1] & second[::-1], out=product)
    nothing = np.zeros((1, length), np.uint8)
    ones, _ = cv2.batchDistance(
        series.reshape(-1, length), nothing, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=1
    )
    return ones.reshape(series.shape[:3]).transpose(2, 0, 1).astype(np.float32)


def brisque_scores(moments: Floats) -> Floats:
    model = _model()
    lowest, highest = model["feature_range"]
    features = 2 * (_features(moments) - lowest) / (highest - lowest) - 1
    distances = cdist(features, model["support_vectors"], "sqeuclidean")
    scores = np.einsum("ts,s->t", np.exp(-model["gamma"] * distances), model["weights"]) + model["offset"]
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
