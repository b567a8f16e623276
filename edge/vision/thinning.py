"""Guo and Hall's thinning, visiting only the pixels at the edge of what is left."""

import numpy as np

from edge.records.arrays import Grey, Indices, Mask


def _removable(second_pass: bool) -> np.ndarray:
    """For each pattern of eight neighbours, whether the pixel amid them can go."""
    e, ne, n, nw, w, sw, s, se = ((np.arange(256) >> bit & 1).astype(bool) for bit in range(8))
    crossings = np.sum([~e & (ne | n), ~n & (nw | w), ~w & (sw | s), ~s & (se | e)], axis=0)
    one_way = np.sum([e | ne, n | nw, w | sw, s | se], axis=0)
    other_way = np.sum([ne | n, nw | w, sw | s, se | e], axis=0)
    sheltered = (sw | s | ~nw) & w if second_pass else (ne | n | ~se) & e
    return np.asarray((crossings == 1) & np.isin(np.minimum(one_way, other_way), (2, 3)) & ~sheltered)


_REMOVABLE = (_removable(False), _removable(True))


def distinct(values: Indices) -> Indices:
    """In order, once each. np.unique hashes, which is several times slower here."""
    ordered = np.sort(values)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def thin(grid: Grey) -> tuple[Indices, Grey]:
    """Thin a grid of 0 and 1 with an empty border, in place.

    Returns the flat indices that are left, in order, and how many layers were peeled from around each.
    """
    flat, columns = grid.ravel(), grid.shape[1]
    around = np.array([1, 1 - columns, -columns, -1 - columns, -1, columns - 1, columns, columns + 1])
    bits = (1 << np.arange(8, dtype=np.uint8))[:, None]
    pixels = active = recent = np.flatnonzero(flat.view(bool))
    layers = np.zeros(flat.shape, np.uint8)
    passes = 0
    while len(active):
        patterns = (flat[active + around[:, None]] * bits).sum(axis=0, dtype=np.uint8)
        removed = active[_REMOVABLE[passes % 2][patterns]]
        flat[removed] = 0
        touched = (removed + around[:, None]).ravel()
        touched = touched[flat[touched].view(bool)]
        passes += 1
        layers[touched] = min(passes, 255)
        # The two passes have different rules, so a touched pixel gets a turn in each.
        active = distinct(np.concatenate([touched, recent[flat[recent].view(bool)]]))
        recent = touched
    left = pixels[flat[pixels].view(bool)]
    return left, layers[left]


def skeleton(mask: Mask) -> Mask:
    """1 along the centre lines of a mask."""
    grid = np.pad(mask > 0, 1).view(np.uint8)
    thin(grid)
    return grid[1:-1, 1:-1]
