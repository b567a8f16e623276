"""Runs the crack network over a frame of any size, block by block.

Its trunk looks at every square of 8 pixels. Its refiner marks pixels, only where the trunk sees a crack.
"""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Grey, Indices, Mask
from edge.vision.contrast import CELL_PX, local_contrast, to_cells
from edge.vision.runtime import CPU, open_session

TRUNK_FILE, REFINER_FILE = "trunk.onnx", "refiner.onnx"
SQUARE_PX = 2 * CELL_PX
STRIDE_PX = 32  # the trunk's coarsest step; its input is a multiple of this
LOGIT_STEP, LOGIT_ZERO = 1 / 16, 128  # logits come out in these 8-bit steps
NEAR_LOGIT = -3  # above this a crack likely runs within two pixels; above 0 the pixel is likely in it
SURE_CODE = LOGIT_ZERO
NEAR_CODE = LOGIT_ZERO + int(NEAR_LOGIT / LOGIT_STEP)

_PRESENT_CODE = LOGIT_ZERO - 32  # a chance of 12% that a crack touches the square
_LARGEST_BLOCK_PX = 2752
_MARGIN_PX = 64  # of context around a block


@dataclass(frozen=True)
class Response:
    """The cells in which the network sees some crack. All later work scales with these, not the frame."""

    rows: Indices
    columns: Indices
    codes: Grey  # cells × 16: each pixel's logit, or 0 where it is not to be counted
    contrast: Grey  # cells × 16: what the network saw
    features: Grey  # cells × channels

    def only(self, chosen: NDArray[np.bool_]) -> "Response":
        kept = np.flatnonzero(chosen)
        return Response(*(values.take(kept, axis=0) for values in vars(self).values()))

    def pixels(self, chosen: NDArray[np.bool_]) -> tuple[Indices, Indices, Indices]:
        """The x, y and cell of each pixel that is chosen among the codes."""
        hits = np.flatnonzero(chosen)
        cells, within = hits >> 4, hits & 15
        return self.columns[cells] * CELL_PX + (within & 3), self.rows[cells] * CELL_PX + (within >> 2), cells


class Network:
    def __init__(self, model_files: dict[str, bytes], provider: str = CPU) -> None:
        self._trunk = open_session(model_files[TRUNK_FILE], provider)
        self._refiner = open_session(model_files[REFINER_FILE], provider)

    def respond(self, grey: Grey, pool: Executor, ignored: Mask | None = None) -> Response:
        blocks = product(*(_blocks(side_px) for side_px in grey.shape))
        found = pool.map(partial(self._run_block, local_contrast(grey)), blocks)
        cells = Response(*map(np.concatenate, zip(*(vars(block).values() for block in found), strict=True)))
        _drop_fringe(cells, grey.shape)
        if ignored is not None:
            counted = cells.codes > NEAR_CODE
            x_px, y_px, _ = cells.pixels(counted)
            cells.codes[counted] *= ignored[y_px, x_px] == 0
        halves = (cells.codes > NEAR_CODE).view(np.uint64)
        return cells.only((halves[:, 0] | halves[:, 1]) != 0)

    def squares(self, cells: Grey) -> tuple[Grey, Grey]:
        """For each square of cells of local contrast: the logit code of a crack in it, and its features."""
        (presence,), (features,) = self._trunk.run(None, {"cells": cells[None]})
        return presence[..., 0], features

    def _run_block(self, contrast: Grey, block: tuple[slice, slice]) -> Response:
        rows_px, columns_px = block
        top, left = max(rows_px.start - _MARGIN_PX, 0), max(columns_px.start - _MARGIN_PX, 0)
        window = contrast[top : rows_px.stop + _MARGIN_PX, left : columns_px.stop + _MARGIN_PX]
        below, beside = (-side_px % STRIDE_PX for side_px in window.shape)
        if below or beside:
            window = np.asarray(cv2.copyMakeBorder(window, 0, below, 0, beside, cv2.BORDER_REFLECT))
        seen = to_cells(window)
        presence, features = self.squares(seen)

        # The margins belong to other blocks.
        present = np.zeros(presence.shape, bool)
        own = tuple(
            slice((span.start - origin) // SQUARE_PX, (span.stop - origin) // SQUARE_PX)
            for span, origin in zip(block, (top, left), strict=True)
        )
        present[own] = presence[own] > _PRESENT_CODE
        rows, columns = np.divmod(np.flatnonzero(present), present.shape[1])
        features = features[rows, columns]
        patches = seen.reshape(-1, CELL_PX**2).take(patch_cells(rows, columns, seen.shape), axis=0)
        codes = np.empty(0, np.uint8)
        if len(rows):
            inputs = np.hstack([patches.reshape(len(rows), -1), features])
            (codes,) = self._refiner.run(None, {"patches": inputs[None, None]})
        return Response(
            (2 * rows[:, None] + (0, 0, 1, 1)).ravel() + top // CELL_PX,
            (2 * columns[:, None] + (0, 1, 0, 1)).ravel() + left // CELL_PX,
            codes.reshape(-1, CELL_PX**2),
            patches.take(OWN_CELLS, axis=1).reshape(-1, CELL_PX**2),
            features.repeat(len(OWN_CELLS), axis=0),
        )


OWN_CELLS = [5, 6, 9, 10]  # a square's place in its patch


def patch_cells(rows: Indices, columns: Indices, grid_shape: tuple[int, ...]) -> Indices:
    """Squares × 16: the flat indices of the 4×4 cells on and around each square, which the refiner reads."""
    cell_rows, cell_columns = (
        np.clip(2 * squares[..., None] + np.arange(-1, 3), 0, side - 1)
        for squares, side in zip((rows, columns), grid_shape, strict=False)
    )
    flat: Indices = cell_rows[..., None] * grid_shape[1] + cell_columns[..., None, :]
    return flat.reshape(*rows.shape, 16)


def _drop_fringe(cells: Response, shape: tuple[int, ...]) -> None:
    """The picture was mirrored past its lower and right edges to fill a stride."""
    within_px = np.divmod(np.arange(CELL_PX**2), CELL_PX)
    for places, offsets_px, side_px in zip((cells.rows, cells.columns), within_px, shape, strict=True):
        last = np.flatnonzero(places >= side_px // CELL_PX)
        cells.codes[last] *= places[last, None] * CELL_PX + offsets_px < side_px


def _blocks(side_px: int) -> list[slice]:
    """Even spans that cover the side, whatever the number of cores, so every computer gets one result."""
    count, strides = -(-side_px // _LARGEST_BLOCK_PX), -(-side_px // STRIDE_PX)
    return [slice(*ends) for ends in pairwise(strides * i // count * STRIDE_PX for i in range(count + 1))]
