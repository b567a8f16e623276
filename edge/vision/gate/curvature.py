"""How a tile's detail spreads over scales and directions, from its second derivatives."""

import cv2
import numpy as np

from edge.records.arrays import Floats, Grey
from edge.records.tiles import TILE_PX
from edge.vision.compiled import SUMMING, aligned_zeros, loop

_OCTAVES = 3  # half, quarter and eighth size: full size is mostly noise, and BRISQUE covers it
_RIM = 2  # the outermost pixels are partly mirror image, which would count as detail
_PRODUCTS = [[0, 1, 2], [1, 3, 4], [2, 4, 5]]  # where each pair of (xx, xy, yy) stands among the totals


class CurvatureMeter:
    """For whole tiles, and for one thread."""

    def __init__(self) -> None:
        self._octaves = [aligned_zeros(TILE_PX >> n, TILE_PX >> n) for n in range(1, _OCTAVES + 1)]
        self._counted = [np.pad(np.ones_like(each[_RIM:-_RIM, _RIM:-_RIM]), _RIM) for each in self._octaves]

    def measure(self, tiles: Grey) -> tuple[Floats, Floats]:
        """Tile × octave × the covariance of (xx, xy, yy), and × their size's (mean, RMS, largest)."""
        totals = np.empty((len(tiles), _OCTAVES, 8), np.float32)
        for number, tile in enumerate(tiles):
            _halve(np.ascontiguousarray(tile), self._octaves[0])
            for depth, (octave, counted) in enumerate(zip(self._octaves, self._counted, strict=True)):
                if depth:
                    cv2.pyrDown(self._octaves[depth - 1], octave)
                totals[number, depth] = _sum_bends(octave.ravel(), counted.ravel(), len(octave))
        means = totals / np.array([[counted.sum()] for counted in self._counted])
        covariances = means[:, :, _PRODUCTS]
        return covariances, np.dstack([means[..., 6], np.trace(covariances, 0, 2, 3) ** 0.5, totals[..., 7]])


@loop("void(Array(u1, 2, 'C', readonly=True), f4[:, ::1])")
def _halve(tile: Grey, half: Floats) -> None:
    """As cv2.pyrDown would from floats, in a fifth of the time."""
    last = TILE_PX - 1
    sums = np.empty(TILE_PX + 4, np.uint16)
    pairs = sums.view(np.uint32)  # each an even column and the next
    for row in range(TILE_PX // 2):
        y = 2 * row
        top, upper, middle = tile[abs(y - 2)], tile[abs(y - 1)], tile[y]
        lower, bottom = tile[y + 1], tile[last - abs(last - y - 2)]
        for x in range(TILE_PX):
            sums[x + 2] = top[x] + bottom[x] + 4 * (upper[x] + lower[x]) + 6 * middle[x]
        sums[0], sums[1], sums[-2] = sums[4], sums[3], sums[-4]
        for x in range(TILE_PX // 2):
            left, centre, right = pairs[x], pairs[x + 1], pairs[x + 2]
            total = ((left + right + 6 * centre) & 0xFFFF) + 4 * ((left + centre) >> 16)
            half[row, x] = np.float32(np.int32(total)) * np.float32(1 / 256)


@loop("UniTuple(f4, 8)(f4[::1], f4[::1], u4)", SUMMING)
def _sum_bends(pixels: Floats, counted: Floats, side: int) -> tuple[np.float32, ...]:
    """The totals of the products of Sobel's second derivatives, then their size's total and maximum."""
    xx_xx = xx_xy = xx_yy = xy_xy = xy_yy = yy_yy = sizes = np.float32(0)
    largest = np.int32(0)  # a size's bits, which rank alike: the largest of floats is not vectorised
    top, middle, bottom, counted = pixels, pixels[side:], pixels[2 * side :], counted[side + 1 :]
    for at in range(len(bottom) - 2):
        corners = top[at] + top[at + 2] + bottom[at] + bottom[at + 2] - np.float32(4) * middle[at + 1]
        across = np.float32(2) * (middle[at] + middle[at + 2] - top[at + 1] - bottom[at + 1])
        xx, yy = counted[at] * (corners + across), counted[at] * (corners - across)
        xy = counted[at] * (top[at] - top[at + 2] - bottom[at] + bottom[at + 2])
        xx_xx, xx_xy, xx_yy = xx_xx + xx * xx, xx_xy + xx * xy, xx_yy + xx * yy
        xy_xy, xy_yy, yy_yy = xy_xy + xy * xy, xy_yy + xy * yy, yy_yy + yy * yy
        size = np.sqrt(xx * xx + xy * xy + yy * yy)
        sizes, largest = sizes + size, max(largest, np.float32(size).view(np.int32))
    return xx_xx, xx_xy, xx_yy, xy_xy, xy_yy, yy_yy, sizes, np.int32(largest).view(np.float32)
