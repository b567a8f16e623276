"""Guo and Hall's thinning, 64 pixels at a time, and only at the edge of what is left."""

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Grey, Indices, Mask
from edge.vision.compiled import loop, step

Words = NDArray[np.uint64]  # a bit for each pixel, the leftmost lowest

_WORD_PX = 64
_ONE, _LAST_BIT = np.uint64(1), np.uint64(_WORD_PX - 1)
# For each byte, a word with one of its bits in each byte.
_SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)


def thin(grid: Grey) -> tuple[Indices, Grey]:
    """Thin a grid of 0 and 1 with an empty border, in place.

    Returns the flat indices that are left, in order, and how many layers were peeled from around each.
    """
    height, width = grid.shape
    # Empty words on every side spare the loop all checks.
    packed = np.zeros((height + 2, (width // _WORD_PX + 2) * 8), np.uint8)
    packed[1:-1, : -(-width // 8)] = np.packbits(grid, axis=1, bitorder="little")
    layers = np.zeros((height + 2, packed.shape[1] * 8), np.uint8)
    _peel(packed.view(np.uint64).ravel(), packed.shape[1] // 8, layers.view(np.uint64).ravel())
    grid[:] = np.unpackbits(packed[1:-1], axis=1, count=width, bitorder="little")
    left = np.flatnonzero(grid.view(bool))
    corners = left + left // width * (layers.shape[1] - width) - 1
    around = [layers.take(corners + down * layers.shape[1] + right) for down, right in np.ndindex(3, 3)]
    return left, np.maximum.reduce(around)


@step()
def _with_sides(words: Words, at: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Each pixel's neighbour to the west, the pixel itself, and its neighbour to the east."""
    word = words[at]
    return word << _ONE | words[at - 1] >> _LAST_BIT, word, word >> _ONE | words[at + 1] << _LAST_BIT


@step()
def _two_and_four(a: np.uint64, b: np.uint64, c: np.uint64, d: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Where two or more of these hold, and where all do."""
    return a & b | c & d | (a | b) & (c | d), a & b & c & d


@step()
def _removable(words: Words, at: int, stride: int, second_pass: bool) -> np.uint64:
    nw, n, ne = _with_sides(words, at - stride)
    w, own, e = _with_sides(words, at)
    sw, s, se = _with_sides(words, at + stride)
    a, b, c, d = ~e & (ne | n), ~n & (nw | w), ~w & (sw | s), ~s & (se | e)
    crossed_once = (a | b | c | d) & ~_two_and_four(a, b, c, d)[0]
    two_one_way, four_one_way = _two_and_four(e | ne, n | nw, w | sw, s | se)
    two_other_way, four_other_way = _two_and_four(ne | n, nw | w, sw | s, se | e)
    sheltered = (sw | s | ~nw) & w if second_pass else (ne | n | ~se) & e
    return own & crossed_once & two_one_way & two_other_way & ~(four_one_way & four_other_way) & ~sheltered


@loop("void(u8[::1], intp, u8[::1])")
def _peel(words: Words, stride: int, layers: Words) -> None:
    """`layers` gets, in a byte for each pixel, the pass that took it.

    No branch here could be predicted, so each list is always written to, and then grows by 0 or 1.
    """
    active = np.append(np.flatnonzero(words), 0)
    changed, removed = np.empty_like(active), np.empty(len(active), np.uint64)
    touched = np.zeros(len(words), np.uint16)  # the last pass that took a pixel from each word, or beside it
    count, passes = len(active) - 1, 0
    while count:
        changes = 0
        for at in active[:count]:
            changed[changes], removed[changes] = at, _removable(words, at, stride, passes % 2 == 1)
            changes += removed[changes] != 0
        passes += 1
        for change in range(changes):
            at, gone = changed[change], removed[change]
            words[at] ^= gone
            for byte in range(8):
                spread = _SPREAD[gone >> np.uint64(8 * byte) & np.uint64(255)]
                layers[8 * at + byte] |= spread * np.uint64(min(passes, 255))
        # The two passes have different rules, so a touched word gets a turn in each.
        kept = 0
        for at in active[:count]:
            active[kept] = at
            kept += (words[at] != 0) & (touched[at] == passes - 1)
        count = kept
        for change in range(changes):
            at, gone = changed[change], removed[change]
            for beside in range(at - np.intp(gone & _ONE), at + np.intp(gone >> _LAST_BIT) + 1):
                for near in (beside - stride, beside, beside + stride):
                    active[count] = near
                    count += (words[near] != 0) & (touched[near] < passes - 1)  # or it is listed already
                    touched[near] = passes


def skeleton(mask: Mask) -> Mask:
    """1 along the centre lines of a mask."""
    grid = np.pad(mask > 0, 1).view(np.uint8)
    thin(grid)
    return grid[1:-1, 1:-1]
