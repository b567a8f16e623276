"""The part of the camera's view that is not the surface."""

import logging
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError, UsageError
from edge.pictures import read_frame
from edge.records.arrays import Mask
from edge.records.tiles import tile_areas_px, tile_sums

logger = logging.getLogger(__name__)

_IGNORED_SHARE = 0.2  # any more of a black or shiny arm would leave its tile unjudged in every frame


def covered_tiles(pixels: Mask) -> NDArray[np.bool_]:
    return tile_sums(pixels) > 255 * _IGNORED_SHARE * tile_areas_px(*pixels.shape)


class IgnoreMask:
    def __init__(self, path: Path) -> None:
        try:
            ignored = read_frame(path).grey > 127
        except InputError as error:
            raise UsageError(f"gate.ignore_mask: {error}") from error
        self.pixels: Mask = ignored * np.uint8(255)
        self.tiles = covered_tiles(self.pixels)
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
