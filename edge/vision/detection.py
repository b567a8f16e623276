"""What any detector hands to the shared stages: gate, tracing and width."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.records.arrays import Floats, Grey, Indices, Mask
from edge.records.tiles import TILE_PX, grid_shape


@dataclass(frozen=True)
class Detection:
    """The crack pixels as lists, since they are a tiny part of a frame."""

    x_px: Indices
    y_px: Indices
    owners: Indices  # the crack that each pixel belongs to
    sure: NDArray[np.bool_]  # the others lie beside the crack, or along a faint stretch of it
    confidences: Floats  # of each crack
    shape: tuple[int, ...]

    def mask(self, centre_lines_px: Iterable[ArrayLike] = ()) -> Mask:
        """The sure pixels, and the centre lines, which carry the mask along a faint hairline."""
        mask = np.zeros(self.shape, np.uint8)
        mask[self.y_px[self.sure], self.x_px[self.sure]] = 255
        cv2.polylines(
            mask, [np.asarray(line).round().astype(np.int32) for line in centre_lines_px], False, (255,)
        )
        return mask

    def tile_scores(self) -> Floats:
        """The confidence of the likeliest crack in each tile, or 0."""
        rows, columns = grid_shape(*self.shape)
        tile_of = self.y_px // TILE_PX * columns + self.x_px // TILE_PX
        scores = np.zeros(rows * columns, np.float32)
        np.maximum.at(scores, tile_of, self.confidences[self.owners])
        return scores.reshape(rows, columns)


class Detector(Protocol):
    def detect(self, grey: Grey, pool: Executor, ignored: Mask | None) -> Detection:
        """Find the cracks outside the ignored pixels. Thread-safe; waits on work that it gives the pool."""
