"""The part of BRISQUE that reads pixels: sums over each tile's normalised values and their neighbours.

Where a tile is flat, rounding decides which values count as zero, so the steps keep OpenCV's order.
"""

from functools import cache

import cv2
import numpy as np

from edge.records.arrays import Floats, Grey
from edge.vision.gate.stencil import LANES, Plane, Stencil, Value, aligned_zeros

_GREY_LEVEL = 1 / 255
_REACH = 3  # of the 7×7 window
_WINDOW = cv2.getGaussianKernel(2 * _REACH + 1, 7 / 6, cv2.CV_32F).ravel().tolist()
_NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))  # rows down and columns right


class MomentMeter:
    """For tiles of one shape, and for one thread. A tile stays in the cache from first step to last."""

    def __init__(self, height: int, width: int) -> None:
        self._scales = _Scale(height, width), _Scale(max(1, height // 2), max(1, width // 2))

    def measure(self, tiles: Grey) -> Floats:
        """Tile × scale × series × moment.

        The series are the normalised pixels, then their products with the neighbour to the right, below,
        below right and below left. The moments are the means of |x|, x², x|x|, x > 0 and x < 0.
        """
        full, half = self._scales
        sums = np.empty((len(tiles), 2, 5, 5), np.float32)
        for tile, out in zip(tiles, sums, strict=True):
            cv2.addWeighted(tile, _GREY_LEVEL, tile, 0, 0, full.pixels, cv2.CV_32F)
            cv2.resize(full.pixels, half.pixels.shape[::-1], half.pixels, interpolation=cv2.INTER_CUBIC)
            out[0], out[1] = full.sums(), half.sums()
        return sums / np.array([full.pixels.size, half.pixels.size], np.float32)[:, None, None]


class _Scale:
    def __init__(self, height: int, width: int) -> None:
        tall, wide = height + 2 * _REACH, width + 2 * _REACH
        pixels, means, squares = aligned_zeros((3, tall, (-(-width // LANES) + 1) * LANES), _REACH)
        self.pixels = pixels[_REACH:-_REACH, _REACH : wide - _REACH]
        self._for_window = pixels[:, :wide]
        self._for_pairs = pixels[_REACH : 1 - _REACH, _REACH - 1 : wide + 1 - _REACH]
        self._sums, nothing = np.empty((5, 5), np.float32), np.empty(0, np.float32)
        blur_rows, normalise, sum_series = _stencils()
        blurred = means[:, _REACH:], squares[:, _REACH:]
        self._blur_rows = blur_rows.bind((tall, width), (pixels, *blurred), nothing)
        self._normalise = normalise.bind((height, width), (pixels[_REACH:, _REACH:], *blurred), nothing)
        self._sum_series = sum_series.bind((height, width), [pixels[_REACH:, _REACH - 1 :]], self._sums)

    def sums(self) -> Floats:
        """Spoils the pixels."""
        cv2.copyMakeBorder(self.pixels, *[_REACH] * 4, cv2.BORDER_REPLICATE, self._for_window)
        self._blur_rows()
        self._normalise()
        cv2.copyMakeBorder(self.pixels, 0, 1, 1, 1, cv2.BORDER_CONSTANT, self._for_pairs)
        self._sum_series()
        return self._sums


@cache
def _stencils() -> tuple[Stencil, ...]:
    return tuple(map(Stencil, (_blur_rows, _normalise, _sum_series)))


def _blur_rows(_: Value, pixels: Plane, means: Plane, squares: Plane) -> list[Value]:
    row = [pixels[0, right] for right in range(len(_WINDOW))]
    for out, values in ((means, row), (squares, [value * value for value in row])):
        total = values[0] * _WINDOW[0]
        for value, weight in zip(values[1:], _WINDOW[1:], strict=True):
            total = value.times_plus(weight, total)
        out[0, 0] = total
    return []


def _blur_column(plane: Plane) -> Value:
    total = plane[_REACH, 0] * _WINDOW[_REACH]
    for away in range(1, _REACH + 1):
        total = (plane[_REACH - away, 0] + plane[_REACH + away, 0]).times_plus(_WINDOW[_REACH + away], total)
    return total


def _normalise(inside: Value, pixels: Plane, means: Plane, squares: Plane) -> list[Value]:
    mean = _blur_column(means)
    variance = _blur_column(squares) - mean * mean
    normalised = (pixels[0, 0] - mean) / (variance.sqrt() + _GREY_LEVEL)
    pixels[0, 0] = inside.keeps((variance >= 0).keeps(normalised))
    return []


def _sum_series(_: Value, pixels: Plane) -> list[Value]:
    here, terms = pixels[0, 1], []
    for value in (here, *(here * pixels[down, 1 + right] for down, right in _NEIGHBOURS)):
        size = abs(value)
        terms += [size, value * value, value * size, (value > 0).keeps(1), (value < 0).keeps(1)]
    return terms
