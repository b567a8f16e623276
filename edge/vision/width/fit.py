"""The width of a centred profile, modelled as a uniformly dark band seen through a Gaussian blur.

A band much wider than the blur shows its own darkness, and the profile alone fixes its width. A thin one
shows only width × darkness, so its width rests on the prior for darkness. One posterior covers both cases
and all between, and its spread is the uncertainty.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from edge.records.arrays import Floats
from edge.vision.width.profiles import OFFSETS, REACH

DARKNESS = 0.72  # the share of the surface's brightness that is missing inside a crack
DARKNESS_SPREAD = 0.17
BLUR_PX = 1.05
BLUR_LOG_SPREAD = 0.35
TEXTURE_CORRELATION = 0.6  # of the surface's brightness, from one sample to the next
MISFIT = 0.004  # as a share of its depth, how far any profile departs from the model

_WIDTHS = np.geomspace(0.1, 26, 48)  # in samples, as are the blurs
_BLURS = np.geomspace(0.4, 3.2, 16)


@dataclass(frozen=True)
class Fit:
    widths: Floats  # in samples
    spreads: Floats  # the standard deviation of each width
    darkness: Floats
    blurs: Floats


def fit_profiles(profiles: Floats, strides_px: Floats) -> Fit:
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
    return Fit(width, np.sqrt(mean(variances + (widths - width[:, None]) ** 2)), mean(darkness), mean(_BLURS))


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

    def band(widths: NDArray[np.float64]) -> NDArray[np.float64]:
        half, blurs = widths[:, None] / 2, _BLURS[:, None, None]
        return np.asarray(
            (ndtr((OFFSETS + half) / blurs) - ndtr((OFFSETS - half) / blurs)) @ _whiteners()[0].T
        )

    return band(_WIDTHS), (band(_WIDTHS * 1.001) - band(_WIDTHS * 0.999)) / 0.002
