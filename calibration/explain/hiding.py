"""Takes parts of a tile out of a model's sight."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from edge.records.arrays import Floats, Grey

Region = NDArray[np.bool_]

HIDDEN_SHARE = 0.25  # a crack across a tile passes through about this share of a ResNet-50's 7×7 squares
_SURFACE_PX = 111  # a median this wide leaves the lighting, and removes a crack up to half as wide
_GRAIN_PX = 64
_FEATHER_PX = 1.5


class Hider:
    """Paints over with sound surface made from the tile itself.

    A flat fill would not do: its edges look like cracks, and no model has learnt a grainless surface.
    """

    def __init__(self, tile: Grey) -> None:
        self._tile = tile
        mirrored = np.pad(tile, _SURFACE_PX // 2, "symmetric")
        inside = slice(_SURFACE_PX // 2, -(_SURFACE_PX // 2))
        lighting = cv2.medianBlur(mirrored, _SURFACE_PX)[inside, inside].astype(np.float32)
        self._change = np.clip(lighting + _calmest_grain(tile - lighting), 0, 255) - tile

    def hide(self, region: Region) -> Grey:
        cover = cv2.GaussianBlur(region.astype(np.float32), (0, 0), _FEATHER_PX)
        return np.asarray(np.rint(self._tile + cover * self._change), np.uint8)


def _calmest_grain(detail: Floats) -> Floats:
    """The patch with the least contrast, mirrored until it fills the tile."""
    height, width = np.minimum(detail.shape, _GRAIN_PX)
    patches = sliding_window_view(detail, (height, width))[::8, ::8].reshape(-1, height, width)
    calmest = patches[np.argmin((patches**4).mean(axis=(1, 2)))]
    grain = calmest - cv2.GaussianBlur(calmest, (0, 0), _GRAIN_PX / 4)
    return np.pad(grain, ((0, len(detail) - height), (0, detail.shape[1] - width)), "symmetric")


def hottest(heat: Floats) -> Region:
    """The hottest share of the tile. Among equals, those nearer to heat come first."""
    order = np.lexsort((cv2.GaussianBlur(heat, (0, 0), 8).ravel(), heat.ravel()))
    region = np.zeros(heat.size, bool)
    region[order[::-1][: round(HIDDEN_SHARE * heat.size)]] = True
    return region.reshape(heat.shape)


def moved_at_random(region: Region, count: int, rng: np.random.Generator) -> Iterator[Region]:
    """The same area and shape, mirrored and shifted round the edges. The shifts are spread evenly."""
    shares = np.column_stack([rng.permutation(count), rng.permutation(count)]) + rng.random((count, 2))
    for down_px, right_px in (shares / count * region.shape).astype(int):
        mirrored = region[:: rng.choice((-1, 1)), :: rng.choice((-1, 1))]
        yield np.roll(mirrored, (down_px, right_px), (0, 1))
