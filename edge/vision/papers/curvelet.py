"""The fusion paper's 156 texture features: 13 from each of 3 scales × 4 orientations of curvelets."""

from functools import cache

import numpy as np
from curvelets.numpy import UDCT

from edge.records.arrays import Floats, Grey
from edge.records.tiles import TILE_PX
from edge.vision.papers.glcm import LEVELS, co_occurrence, haralick_features

SCALES = 3

# One scale of strengths for every tile, so that faint texture is not stretched to look like a crack.
_FAINTEST, _STRONGEST = 0.25, 64  # grey levels


@cache
def _transform() -> UDCT:
    return UDCT((TILE_PX, TILE_PX), angular_wedges_config=np.full((SCALES, 2), 3))


def sub_bands(tile: Grey) -> list[Floats]:
    """Strength in grey levels, from coarse to fine, each for lines at 0°, 45°, 90° and 135°.

    The uniform transform has six wedges to a scale at the least. Two meet on each diagonal, and are joined.
    """
    bands = []
    for flat, steep in _transform().forward(tile.astype(np.float32))[1:]:
        (rising, level, falling), (leaning_right, upright, leaning_left) = np.abs(flat), np.abs(steep)
        joined = level, np.hypot(rising, leaning_right), upright, np.hypot(falling, leaning_left)
        bands += [band * (len(band) / TILE_PX) for band in joined]
    return bands


def curvelet_features(tile: Grey) -> Floats:
    per_level = np.log1p(_STRONGEST / _FAINTEST) / LEVELS
    levels = (np.minimum(np.log1p(band / _FAINTEST) / per_level, LEVELS - 1) for band in sub_bands(tile))
    return haralick_features(np.array([co_occurrence(each.astype(np.uint8)) for each in levels])).ravel()
