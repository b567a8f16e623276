"""Fit a centred profile with a uniformly dark band, seen through a camera of unknown blur and sharpening."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats
from edge.vision.width.profiles import OFFSETS, REACH

DARKNESS = 0.83  # the share of the surface's brightness that is missing inside a crack
DARKNESS_SPREAD = 0.2
BLUR_PX = 1.0
BLUR_LOG_SPREAD = 0.35
TEXTURE_CORRELATION = 0.7  # of the surface's brightness, from one sample to the next
MISFIT = 0.004  # as a share of its depth, how far any profile departs from the model

# What is tried, in samples: each width through each camera, the last four of which sharpen.
_WIDTHS = np.geomspace(0.3, 26, 36)
_BLURS = np.concatenate([np.geomspace(0.55, 3, 12), [0.6, 0.75, 0.95, 1.2]])
_SHARPENINGS = np.repeat([0.0, 1.0], [12, 4])


@dataclass(frozen=True)
class Bands:
    widths: Floats  # in samples
    spreads: Floats  # the standard deviation of each width
    darkness: Floats
    blurs: Floats


def fit_bands(profiles: Floats, strides_px: Floats) -> Bands:
    """Each column is a profile of darkness, its samples that many pixels apart."""
    even, odd = _whiteners()
    bands, widenings = _templates()
    seen = profiles.T @ even.T
    # A centred crack is symmetric, so what is not shows how rough the surface is.
    depths = profiles[REACH - 1 : REACH + 2].max(axis=0)
    noise = ((profiles.T @ odd.T) ** 2).mean(axis=1) + (MISFIT * depths) ** 2 + 1e-7
    pull = (noise / DARKNESS_SPREAD**2)[:, None]

    # For each blur, the best width on the grid...
    coarse = bands.reshape(-1, len(even)).astype(np.float32)
    pull32 = pull.astype(np.float32)
    gains = (seen.astype(np.float32) @ coarse.T + pull32 * DARKNESS).clip(min=0) ** 2
    gains /= (coarse**2).sum(axis=1) + pull32
    best = gains.reshape(-1, len(_BLURS), len(_WIDTHS)).argmax(axis=2)

    # ...and from there one least-squares step in darkness and in darkness × relative widening.
    at = np.arange(len(_BLURS)), best
    bb = (bands**2).sum(axis=2)[at] + pull
    bw = (bands * widenings).sum(axis=2)[at]
    ww = (widenings**2).sum(axis=2)[at]
    by = np.einsum("nbk,nk->nb", bands[at], seen) + pull * DARKNESS
    wy = np.einsum("nbk,nk->nb", widenings[at], seen)
    determinant = bb * ww - bw**2
    darkness = ((ww * by - bw * wy) / determinant).clip(min=0.02)
    widening = (bb * wy - bw * by) / determinant
    widths = _WIDTHS[best] * (1 + (widening / darkness).clip(-0.3, 0.3))
    variances = (_WIDTHS[best] / darkness) ** 2 * noise[:, None] * bb / determinant

    # A wide crack's ragged edges blur its mean profile more than the lens does.
    expected_blurs = np.hypot(BLUR_PX / strides_px, 0.5 * (strides_px > 1))[:, None]
    evidence = (
        (darkness * by + widening * wy) / noise[:, None]
        - np.log(determinant * darkness**2)
        - (np.log(_BLURS / expected_blurs) / BLUR_LOG_SPREAD) ** 2
    ) / 2
    weights = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)

    def mean(values: NDArray[np.float64]) -> Floats:
        return np.asarray((weights * values).sum(axis=1), np.float32)

    width = mean(widths)
    return Bands(
        width, np.sqrt(mean(variances + (widths - width[:, None]) ** 2)), mean(darkness), mean(_BLURS)
    )


@cache
def _whiteners() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Matrices that take a profile's even and odd parts, drop level and slope, and decorrelate texture."""
    lags = np.abs(OFFSETS[:, None] - OFFSETS).astype(np.float64)
    covariance = TEXTURE_CORRELATION**lags
    right, left = np.eye(len(OFFSETS))[REACH:], np.eye(len(OFFSETS))[REACH::-1]
    steps = np.diff(right + left, axis=0)
    bends = np.diff(right - left, n=2, axis=0)
    even, odd = (np.linalg.solve(np.linalg.cholesky(m @ covariance @ m.T), m) for m in (steps, bends))
    return even.astype(np.float64), odd.astype(np.float64)


@cache
def _templates() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Blurs × widths × whitened samples: a band of darkness 1, and its derivative by log width."""
    sigmas = np.linspace(-5, 5, 1001)
    normal_cdf = np.array([math.erfc(-sigma / 2**0.5) / 2 for sigma in sigmas])
    places = np.linspace(-15, 15, 1501)

    def blurred_step(blurs: NDArray[np.float64]) -> NDArray[np.float64]:
        across_a_pixel = places + np.linspace(-0.4, 0.4, 5)[:, None]
        return np.asarray(np.interp(across_a_pixel / blurs[:, None, None], sigmas, normal_cdf).mean(axis=1))

    steps = blurred_step(_BLURS)
    steps += _SHARPENINGS[:, None] * (steps - blurred_step(np.hypot(_BLURS, 1)))

    def band(widths: NDArray[np.float64]) -> NDArray[np.float64]:
        left, right = (OFFSETS + side * widths[:, None] / 2 for side in (1, -1))
        seen = np.array([np.interp(left, places, step) - np.interp(right, places, step) for step in steps])
        return np.asarray(seen @ _whiteners()[0].T)

    return band(_WIDTHS), (band(_WIDTHS * 1.001) - band(_WIDTHS * 0.999)) / 0.002
