"""The part of BRISQUE that reads pixels: sums over each tile's normalised values and their neighbours.

Where a tile is flat, rounding decides which values count as zero, so the steps keep OpenCV's order.
"""

import cv2
import numpy as np

from edge.records.arrays import Floats, Grey
from edge.vision.compiled import FUSING, LINE_FLOATS, SUMMING, aligned_zeros, loop, step

_GREY_LEVEL = np.float32(1 / 255)
_REACH = 3  # of the 7×7 window
_WINDOW = cv2.getGaussianKernel(2 * _REACH + 1, 7 / 6, cv2.CV_32F).ravel()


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
        for tile, out in zip(np.ascontiguousarray(tiles), sums, strict=True):
            _as_shares(tile, full.flat, full.stride)
            # An exact halving is quicker, but moves a heavily compressed tile's score by up to 19 points.
            cv2.resize(full.pixels, half.pixels.shape[::-1], half.pixels, interpolation=cv2.INTER_CUBIC)
            full.sum_into(out[0])
            half.sum_into(out[1])
        return sums / np.array([full.pixels.size, half.pixels.size], np.float32)[:, None, None]


class _Scale:
    """The loops take the tile and its border flat, so that a neighbour is a fixed step away."""

    def __init__(self, height: int, width: int) -> None:
        self.stride = -(-(width + 2 * _REACH) // LINE_FLOATS) * LINE_FLOATS
        planes = aligned_zeros(3, height + 2 * _REACH, self.stride)
        self._bordered = planes[0, :, : width + 2 * _REACH]
        self.pixels = self._bordered[_REACH:-_REACH, _REACH:-_REACH]
        self._planes = planes[0].ravel(), planes[1].ravel(), planes[2].ravel()
        self.flat = self._planes[0][_REACH * self.stride + _REACH :]

    def sum_into(self, sums: Floats) -> None:
        """Spoils the pixels."""
        cv2.copyMakeBorder(self.pixels, _REACH, _REACH, _REACH, _REACH, cv2.BORDER_REPLICATE, self._bordered)
        _sum_moments(*self._planes, len(self.pixels), self.pixels.shape[1], self.stride, sums)


@loop("void(Array(u1, 2, 'C', readonly=True), f4[::1], intp)")
def _as_shares(tile: Grey, pixels: Floats, stride: int) -> None:
    for y in range(len(tile)):
        levels, row = tile[y], pixels[y * stride :]
        for x in range(len(levels)):
            row[x] = np.float32(levels[x]) * _GREY_LEVEL


@step(FUSING)
def _blur_rows(bordered: Floats, means: Floats, squares: Floats) -> None:
    for at in range(len(bordered) - 2 * _REACH):
        mean = square = np.float32(0)
        for right in range(2 * _REACH + 1):
            pixel = bordered[at + right]
            mean += pixel * _WINDOW[right]
            square += pixel * pixel * _WINDOW[right]
        means[at], squares[at] = mean, square


@step(FUSING)
def _blur_column(plane: Floats, top: int, stride: int) -> np.float32:
    total = np.float32(0)
    total += plane[top + _REACH * stride] * _WINDOW[_REACH]
    for away in range(1, _REACH + 1):
        pair = plane[top + (_REACH - away) * stride] + plane[top + (_REACH + away) * stride]
        total += pair * _WINDOW[_REACH + away]
    return np.float32(total)


@step(SUMMING)
def _sum_series(pixels: Floats, count: int, apart: np.uint32, sums: Floats) -> None:
    size = square = signed = above = below = np.float32(0)
    for at in range(count):
        value = pixels[at] * pixels[at + apart] if apart else pixels[at]
        size += abs(value)
        square += value * value
        signed += value * abs(value)
        above += np.float32(value > 0)
        below += np.float32(value < 0)
    sums[0], sums[1], sums[2], sums[3], sums[4] = size, square, signed, above, below


# Offsets are unsigned, since an index that might count from the end cannot be vectorised.
@loop("void(f4[::1], f4[::1], f4[::1], u4, u4, u4, f4[:, ::1])")
def _sum_moments(
    bordered: Floats, means: Floats, squares: Floats, height: int, width: int, stride: int, sums: Floats
) -> None:
    _blur_rows(bordered, means, squares)
    pixels, count = bordered[_REACH * stride + _REACH :], int(height * stride)
    for at in range(count):
        mean = _blur_column(means, at, stride)
        variance = _blur_column(squares, at, stride) - mean * mean
        normalised = (pixels[at] - mean) / (np.sqrt(variance) + _GREY_LEVEL)
        pixels[at] = normalised if variance >= 0 else np.float32(0)

    # With zeros after each row and below the last, a pair that leaves the tile adds nothing.
    for row_end in range(width, count, stride):
        pixels[row_end : row_end + stride - width] = 0
    pixels[count:] = 0
    for series, apart in enumerate((0, 1, stride + 0, stride + 1, stride - 1)):
        _sum_series(pixels, count, np.uint32(apart), sums[series])
