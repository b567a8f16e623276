"""How a tile's detail spreads over scales and directions, from its second derivatives."""

from functools import cache
from itertools import combinations_with_replacement

import cv2
import numpy as np

from edge.records.arrays import Floats, Grey
from edge.records.tiles import TILE_PX
from edge.vision.gate.stencil import LANES, Plane, Stencil, Value, aligned_zeros

_OCTAVES = 3  # half, quarter and eighth size: full size is mostly noise, and BRISQUE covers it
_PRODUCTS = [[0, 1, 2], [1, 3, 4], [2, 4, 5]]  # where each pair of (xx, xy, yy) stands among the totals


class CurvatureMeter:
    """For whole tiles, and for one thread."""

    def __init__(self) -> None:
        self._tile = np.empty((TILE_PX, TILE_PX), np.float32)
        self._totals = np.empty((_OCTAVES, 8), np.float32)
        self._octaves = [_Octave(TILE_PX >> depth, totals) for depth, totals in enumerate(self._totals, 1)]

    def measure(self, tiles: Grey) -> tuple[Floats, Floats]:
        """Tile × octave × the covariance of (xx, xy, yy), and × their size's (mean, RMS, largest)."""
        totals = np.empty((len(tiles), *self._totals.shape), np.float32)
        for tile, out in zip(tiles, totals, strict=True):
            np.copyto(self._tile, tile)
            finer = self._tile
            for octave in self._octaves:
                cv2.pyrDown(finer, octave.pixels)
                octave.sum_bends()
                finer = octave.pixels
            out[:] = self._totals
        means = totals / np.array([[octave.area] for octave in self._octaves], np.float32)
        covariances = means[:, :, _PRODUCTS]
        return covariances, np.dstack([means[..., 6], np.trace(covariances, 0, 2, 3) ** 0.5, totals[..., 7]])


class _Octave:
    def __init__(self, side: int, totals: Floats) -> None:
        pixels = aligned_zeros((side, (side // LANES + 2) * LANES))
        self.pixels = pixels[:, :side]
        # The outermost pixels are partly mirror image, which would count as detail.
        inner = side - 4
        self.area = inner**2
        self.sum_bends = _stencil().bind((inner, inner), [pixels[1:, 1:]], totals)


@cache
def _stencil() -> Stencil:
    return Stencil(_sum_bends)


def _sum_bends(inside: Value, pixels: Plane) -> list[Value]:
    rows = [[pixels[down, right] for right in range(3)] for down in range(3)]
    bends = [
        inside.keeps(_derivative(down, *(_derivative(2 - down, *row) for row in rows))) for down in range(3)
    ]
    xx, xy, yy = bends
    size = (xx * xx + xy * xy + yy * yy).sqrt()
    return [
        *(first * second for first, second in combinations_with_replacement(bends, 2)),
        size,
        size.largest(),
    ]


def _derivative(order: int, before: Value, here: Value, after: Value) -> Value:
    """Sobel's: of order 0 it smooths."""
    return after - before if order == 1 else here.times_plus(-2 if order else 2, before + after)
