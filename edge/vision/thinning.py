"""Guo and Hall's thinning, visiting only the pixels at the edge of what is left."""

import numpy as np

from edge.records.arrays import Grey, Indices, Mask
from edge.vision.compiled import loop


def _removable(second_pass: bool) -> np.ndarray:
    """For each pattern of eight neighbours, whether the pixel amid them can go."""
    e, ne, n, nw, w, sw, s, se = ((np.arange(256) >> bit & 1).astype(bool) for bit in range(8))
    crossings = np.sum([~e & (ne | n), ~n & (nw | w), ~w & (sw | s), ~s & (se | e)], axis=0)
    one_way = np.sum([e | ne, n | nw, w | sw, s | se], axis=0)
    other_way = np.sum([ne | n, nw | w, sw | s, se | e], axis=0)
    sheltered = (sw | s | ~nw) & w if second_pass else (ne | n | ~se) & e
    return np.asarray((crossings == 1) & np.isin(np.minimum(one_way, other_way), (2, 3)) & ~sheltered)


_REMOVABLE = np.array([_removable(False), _removable(True)])


def thin(grid: Grey) -> tuple[Indices, Grey]:
    """Thin a grid of 0 and 1 with an empty border, in place.

    Returns the flat indices that are left, in order, and how many layers were peeled from around each.
    """
    flat, columns = grid.ravel(), grid.shape[1]
    around = np.array(
        [1, 1 - columns, -columns, -1 - columns, -1, columns - 1, columns, columns + 1], np.intp
    )
    pixels, layers = np.flatnonzero(flat.view(bool)), np.zeros(flat.shape, np.uint16)
    _peel(flat, np.append(pixels, 0), around, _REMOVABLE, layers)
    left = pixels[flat[pixels].view(bool)]
    return left, np.minimum(layers[left], 255).astype(np.uint8)


@loop("void(u1[::1], intp[::1], intp[::1], b1[:, ::1], u2[::1])")
def _peel(flat: Grey, active: Indices, around: Indices, removable: np.ndarray, layers: np.ndarray) -> None:
    """`layers` gets the last pass that took a neighbour from each pixel.

    No branch here could be predicted, so each list is always written to, and then grows by 0 or 1. For that
    `active` has a spare place at its end.
    """
    removed, count, passes = np.empty_like(active), len(active) - 1, 0
    while count:
        gone, rule = 0, removable[passes % 2]
        for pixel in active[:count]:
            pattern = np.uint8(0)
            for bit in range(8):
                pattern |= flat[np.uintp(pixel + around[bit])] << bit
            removed[gone] = pixel
            gone += rule[pattern]
        for pixel in removed[:gone]:
            flat[pixel] = 0
        # The two passes have different rules, so a touched pixel gets a turn in each.
        kept, passes = 0, passes + 1
        for pixel in active[:count]:
            active[kept] = pixel
            kept += (flat[pixel] > 0) & (layers[pixel] == passes - 1)
        count = kept
        for pixel in removed[:gone]:
            for bit in range(8):
                active[count] = neighbour = np.uintp(pixel + around[bit])
                count += (flat[neighbour] > 0) & (layers[neighbour] < passes - 1)  # or it is listed already
                layers[neighbour] = passes


def skeleton(mask: Mask) -> Mask:
    """1 along the centre lines of a mask."""
    grid = np.pad(mask > 0, 1).view(np.uint8)
    thin(grid)
    return grid[1:-1, 1:-1]
