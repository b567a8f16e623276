"""Runs the crack network over a frame of any size, block by block.

Its trunk looks at every square of 8 pixels. Its refiner marks pixels, only where the trunk sees a crack.
"""

from concurrent.futures import Executor, Future
from itertools import pairwise, product

import cv2
import numpy as np

from edge.records.arrays import Grey, Indices, Mask
from edge.vision.contrast import CELL_PX, local_contrast, to_cells
from edge.vision.response import LOGIT_ZERO, NEAR_CODE, Response
from edge.vision.runtime import CPU, open_session

TRUNK_FILE, REFINER_FILE = "trunk.onnx", "refiner.onnx"
SQUARE_PX = 2 * CELL_PX
STRIDE_PX = 32  # the trunk's coarsest step; its input is a multiple of this
OWN_CELLS = [5, 6, 9, 10]  # a square's place in its patch

_PRESENT_CODE = LOGIT_ZERO - 32  # a chance of 12% that a crack touches the square
_LARGEST_BLOCK_PX = 1408
_MARGIN_PX = 32  # of context around a block

Block = tuple[slice, slice]


class Network:
    def __init__(self, model_files: dict[str, bytes], provider: str = CPU) -> None:
        self._trunk = open_session(model_files[TRUNK_FILE], provider)
        self._refiner = open_session(model_files[REFINER_FILE], provider)

    def respond(self, grey: Grey, pool: Executor, ignored: Mask | None = None) -> Response:
        close = [pool.submit(self._run_block, grey, block) for block in _blocks(grey.shape)]
        # A wide crack outgrows the trunk's field of view, so it has a second look from afar.
        reduced = _cell_means(grey)
        afar = [pool.submit(self._run_block, reduced, block) for block in _blocks(reduced.shape)]
        cells = _gathered(close, grey.shape).with_wide_parts(_gathered(afar, reduced.shape), reduced.shape)
        _drop_fringe(cells, grey.shape)
        if ignored is not None:
            counted = cells.codes > NEAR_CODE
            x_px, y_px, _ = cells.pixels(counted)
            cells.codes[counted] *= ignored[y_px, x_px] == 0
        return cells.near_cracks()

    def squares(self, cells: Grey) -> tuple[Grey, Grey]:
        """For each square of cells of local contrast: the logit code of a crack in it, and its features."""
        (presence,), (features,) = self._trunk.run(None, {"cells": cells[None]})
        return presence[..., 0], features

    def _run_block(self, grey: Grey, block: Block) -> Response:
        rows_px, columns_px = block
        top, left = max(rows_px.start - _MARGIN_PX, 0), max(columns_px.start - _MARGIN_PX, 0)
        window = local_contrast(grey[top : rows_px.stop + _MARGIN_PX, left : columns_px.stop + _MARGIN_PX])
        seen = to_cells(_mirrored_to(STRIDE_PX, window))
        presence, features = self.squares(seen)

        # The margins belong to other blocks.
        present = np.zeros(presence.shape, bool)
        own = tuple(
            slice((span.start - origin) // SQUARE_PX, (span.stop - origin) // SQUARE_PX)
            for span, origin in zip(block, (top, left), strict=True)
        )
        present[own] = presence[own] > _PRESENT_CODE
        rows, columns = np.divmod(np.flatnonzero(present), presence.shape[1])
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
        ).near_cracks()


def patch_cells(rows: Indices, columns: Indices, grid_shape: tuple[int, ...]) -> Indices:
    """Squares × 16: the flat indices of the 4×4 cells on and around each square, which the refiner reads."""
    cell_rows, cell_columns = (
        np.clip(2 * squares[..., None] + np.arange(-1, 3), 0, side - 1)
        for squares, side in zip((rows, columns), grid_shape, strict=False)
    )
    flat: Indices = cell_rows[..., None] * grid_shape[1] + cell_columns[..., None, :]
    return flat.reshape(*rows.shape, 16)


def _gathered(blocks: list[Future[Response]], shape: tuple[int, ...]) -> Response:
    cells = Response.joined(block.result() for block in blocks)
    _drop_fringe(cells, shape)
    return cells.near_cracks()


def _mirrored_to(step_px: int, grey: Grey) -> Grey:
    below, beside = (-side_px % step_px for side_px in grey.shape)
    if not below and not beside:
        return grey
    return np.asarray(cv2.copyMakeBorder(grey, 0, below, 0, beside, cv2.BORDER_REFLECT))


def _drop_fringe(cells: Response, shape: tuple[int, ...]) -> None:
    """Of the mirrored pixels past the lower and right edges."""
    within_px = np.divmod(np.arange(CELL_PX**2), CELL_PX)
    for places, offsets_px, side_px in zip((cells.rows, cells.columns), within_px, shape, strict=True):
        last = np.flatnonzero(places >= side_px // CELL_PX)
        cells.codes[last] *= places[last, None] * CELL_PX + offsets_px < side_px


def _cell_means(grey: Grey) -> Grey:
    grey = _mirrored_to(CELL_PX, grey)
    for _ in range(2):  # OpenCV halves far faster than it quarters
        grey = np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return grey


def _blocks(shape: tuple[int, ...]) -> list[Block]:
    return list(product(_spans(shape[0]), _spans(shape[1])))


def _spans(side_px: int) -> list[slice]:
    """Even spans that cover the side, whatever the number of cores, so every computer gets one result."""
    count, strides = -(-side_px // _LARGEST_BLOCK_PX), -(-side_px // STRIDE_PX)
    return [slice(*ends) for ends in pairwise(strides * i // count * STRIDE_PX for i in range(count + 1))]
