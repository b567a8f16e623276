"""The pixels by which each tile is judged."""

from edge.records.arrays import Grey
from edge.records.tiles import TILE_PX


def tile_windows(grey: Grey) -> list[Grey]:
    """A view for each tile, row by row, all of one size: a sliver at the edge borrows its surroundings."""
    tops, lefts = map(window_starts_px, grey.shape)
    return [grey[top : top + TILE_PX, left : left + TILE_PX] for top in tops for left in lefts]


def window_starts_px(side_px: int) -> list[int]:
    return [max(0, min(start, side_px - TILE_PX)) for start in range(0, side_px, TILE_PX)]
