"""What the network makes of a picture, cell by cell."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Grey, Indices, Mask
from edge.vision.contrast import CELL_PX

LOGIT_STEP, LOGIT_ZERO = 1 / 16, 128  # logits come in these 8-bit steps
NEAR_LOGIT = -3  # above this a crack likely runs within two pixels; above 0 the pixel is likely in it
SURE_CODE = LOGIT_ZERO
NEAR_CODE = LOGIT_ZERO + int(NEAR_LOGIT / LOGIT_STEP)

_WIDE_CELLS = 7
_BESIDE = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True)
class Response:
    """The cells in which the network sees some crack. All later work scales with these, not the frame."""

    rows: Indices
    columns: Indices
    codes: Grey  # cells × 16: each pixel's logit, or 0 where it is not to be counted
    contrast: Grey  # cells × 16: what the network saw
    features: Grey  # cells × channels
    wide: NDArray[np.bool_]  # whether the cell was seen from afar

    @classmethod
    def joined(cls, parts: Iterable["Response"]) -> "Response":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def only(self, chosen: NDArray[np.bool_]) -> "Response":
        if chosen.all():
            return self
        kept = np.flatnonzero(chosen)
        return Response(*(values.take(kept, axis=0) for values in vars(self).values()))

    @property
    def near_a_crack(self) -> NDArray[np.bool_]:
        halves = (self.codes > NEAR_CODE).view(np.uint64)
        return np.asarray((halves[:, 0] | halves[:, 1]) != 0)

    def pixels(self, chosen: NDArray[np.bool_]) -> tuple[Indices, Indices, Indices]:
        """The x, y and cell of each pixel that is chosen among the codes."""
        hits = np.flatnonzero(chosen)
        cells, within = hits >> 4, hits & 15
        return self.columns[cells] * CELL_PX + (within & 3), self.rows[cells] * CELL_PX + (within >> 2), cells

    def wide_parts(self, grid_shape: tuple[int, ...]) -> tuple["Response", Mask]:
        """Of a picture reduced to a pixel for each cell: its wide cracks as cells, and a grid of those.

        Without their outermost cells, which straddle the edge. The look at full size draws that better.
        """
        sure = self.codes > SURE_CODE
        columns, rows, sources = self.pixels(sure)
        grid = np.zeros(grid_shape, np.uint8)
        grid[rows, columns] = 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_WIDE_CELLS, _WIDE_CELLS))
        cv2.morphologyEx(grid, cv2.MORPH_OPEN, disc, grid, borderValue=(0,))
        cv2.erode(grid, _BESIDE, grid)
        wide = grid[rows, columns] > 0
        codes, contrast = (
            each[sure][wide, None].repeat(CELL_PX**2, 1) for each in (self.codes, self.contrast)
        )
        features = self.features.take(sources[wide], 0)
        return Response(rows[wide], columns[wide], codes, contrast, features, wide[wide]), grid
