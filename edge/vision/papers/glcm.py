"""Grey-level co-occurrence matrices, and Haralick's 13 texture features of them."""

import numpy as np
from scipy.special import entr

from edge.records.arrays import Floats, Grey

LEVELS = 16  # so that a pair of levels fits in a byte

_LEVEL = np.arange(LEVELS)
_SUM, _GAP = _LEVEL[:, None] + _LEVEL, abs(_LEVEL[:, None] - _LEVEL)
_TINY = 1e-12


def co_occurrence(levels: Grey) -> Floats:
    """How often each two levels lie side by side or one above the other. Symmetric, and sums to 1."""
    first = levels * np.uint8(LEVELS)
    pairs = (first[:, :-1] + levels[:, 1:], first[:-1] + levels[1:])
    counts = np.bincount(np.concatenate(pairs, axis=None), minlength=LEVELS**2).reshape(LEVELS, LEVELS)
    return np.asarray((counts + counts.T) / (2 * counts.sum()))


def haralick_features(matrices: Floats) -> Floats:
    """n × 13, in Haralick's order, from n symmetric matrices. Entropies are in nats."""
    levels = matrices.sum(axis=2)
    sums, gaps = (np.tensordot(matrices, np.eye(each.max() + 1)[each]) for each in (_SUM, _GAP))
    (_, variance), (sum_mean, sum_variance), (_, gap_variance) = map(_moments, (levels, sums, gaps))
    contrast = gaps @ _LEVEL**2
    entropy, level_entropy = entr(matrices).sum(axis=(1, 2)), entr(levels).sum(axis=1)
    information = np.maximum(2 * level_entropy - entropy, 0)  # that one pixel gives about its neighbour
    features = {
        "energy": (matrices**2).sum(axis=(1, 2)),
        "contrast": contrast,
        "correlation": 1 - contrast / (2 * variance + _TINY),
        "variance": variance,
        "homogeneity": gaps @ (1 / (1 + _LEVEL**2)),
        "sum average": sum_mean,
        "sum variance": sum_variance,
        "sum entropy": entr(sums).sum(axis=1),
        "entropy": entropy,
        "difference variance": gap_variance,
        "difference entropy": entr(gaps).sum(axis=1),
        "information correlation 1": -information / (level_entropy + _TINY),
        "information correlation 2": np.sqrt(1 - np.exp(-2 * information)),
    }
    return np.stack(list(features.values()), axis=1)


def _moments(shares: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of each row's distribution over 0, 1, 2, ..."""
    values = np.arange(shares.shape[1])
    mean = shares @ values
    return mean, (shares * (values - mean[:, None]) ** 2).sum(axis=1)
