"""Which pixels of an accepted crack lie within its edges."""

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Grey, Indices
from edge.vision.compiled import loop
from edge.vision.contrast import CELL_PX
from edge.vision.response import NEAR_CODE

# The network's logits also hold its doubt that this is a crack at all, which the head has since settled.
# So the edge lies at this share of the way up to the logit of the crack's middle, but above mere whiskers.
_EDGE_SHARE, _LEAST_RISE = 0.5, 32


def pixels_inside(
    rows: Indices, columns: Indices, codes: Grey, grid_shape: tuple[int, int]
) -> NDArray[np.bool_]:
    """Cells × 16."""
    numbers = np.zeros((grid_shape[0] + 2, grid_shape[1] + 2), np.int32)
    numbers[rows + 1, columns + 1] = np.arange(1, len(rows) + 1)
    with_blank = np.maximum(np.pad(codes, ((1, 0), (0, 0))), NEAR_CODE)
    by_pixel = np.ascontiguousarray(with_blank.T)  # extremes over a short last axis are slow
    return _inside(numbers, rows, columns, with_blank, by_pixel.max(axis=0), by_pixel.min(axis=0))


@loop("b1[:, ::1](i4[:, ::1], intp[:], intp[:], u1[:, ::1], u1[::1], u1[::1])")
def _inside(
    numbers: NDArray[np.int32], rows: Indices, columns: Indices, codes: Grey, highest: Grey, lowest: Grey
) -> NDArray[np.bool_]:
    """Judges each pixel by the mean of the nine around it, since the refiner's squares do not quite agree.

    `numbers` is the grid of cells within a blank border. It leads to their rows in the last three.
    """
    inside = np.empty((len(rows), CELL_PX**2), np.bool_)
    threes = np.empty((CELL_PX + 2, CELL_PX), np.int32)
    for cell in range(len(rows)):
        row, column = rows[cell], columns[cell]
        peak, floor = 0, 255
        for down in range(3):
            for right in range(3):
                number = numbers[row + down, column + right]
                peak, floor = max(peak, highest[number]), min(floor, lowest[number])
        edge = NEAR_CODE + max(_EDGE_SHARE * (peak - NEAR_CODE), _LEAST_RISE)
        if floor > NEAR_CODE:  # amid near pixels, so it can only be inside
            edge = NEAR_CODE
        for y in range(CELL_PX + 2):
            down, line = divmod(y + CELL_PX - 1, CELL_PX)
            for x in range(CELL_PX):
                threes[y, x] = 0
                for beside in range(x + CELL_PX - 1, x + CELL_PX + 2):
                    number = numbers[row + down, column + beside // CELL_PX]
                    threes[y, x] += codes[number, line * CELL_PX + beside % CELL_PX]
        for pixel in range(CELL_PX**2):
            y, x = divmod(pixel, CELL_PX)
            nine = threes[y, x] + threes[y + 1, x] + threes[y + 2, x]
            inside[cell, pixel] = (nine > 9 * edge) & (codes[cell + 1, pixel] > NEAR_CODE)
    return inside
