"""The grid of tiles over a frame, and what is known about each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats

TILE_PX = 224


def grid_shape(height_px: int, width_px: int) -> tuple[int, int]:
    return -(-height_px // TILE_PX), -(-width_px // TILE_PX)


@dataclass(frozen=True)
class Quality:
    """The gate's view of each tile."""

    brisque: Floats
    reasons: NDArray[np.str_]  # why a tile could not be judged; empty where it could


@dataclass(frozen=True)
class Tiles:
    cracked: NDArray[np.bool_]
    ignored: NDArray[np.bool_]
    quality: Quality
    height_px: int
    width_px: int
