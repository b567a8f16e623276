"""The part of the camera's view that is not the surface."""

import logging
from pathlib import Path

import numpy as np

from edge.errors import InputError, UsageError
from edge.pictures import read_frame
from edge.records.arrays import Mask
from edge.records.tiles import TILE_PX, tile_areas_px

logger = logging.getLogger(__name__)


class IgnoreMask:
    def __init__(self, path: Path) -> None:
        try:
            ignored = read_frame(path).grey > 127
        except InputError as error:
            raise UsageError(f"gate.ignore_mask: {error}") from error
        self.pixels: Mask = ignored * np.uint8(255)
        height_px, width_px = ignored.shape
        rows = np.stack([ignored[top : top + TILE_PX].sum(axis=0) for top in range(0, height_px, TILE_PX)])
        ignored_px = np.add.reduceat(rows, np.arange(0, width_px, TILE_PX), axis=1)
        self.tiles = 2 * ignored_px > tile_areas_px(height_px, width_px)
        if self.tiles.all():
            raise UsageError(f"gate.ignore_mask: {path} covers every tile. Paint white only what to ignore.")
        self._warned = False

    def fits(self, shape: tuple[int, ...]) -> bool:
        """A picture of another size is from another camera, where the mask could hide cracks."""
        if shape != self.pixels.shape and not self._warned:
            self._warned = True
            logger.warning(
                "gate.ignore_mask is %d×%d pixels, so it is not applied to pictures of other sizes",
                *self.pixels.shape[::-1],
            )
        return shape == self.pixels.shape
