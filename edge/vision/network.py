"""Runs the crack network over a frame of any size, block by block.

The screen looks at all of it, the trunk at each square of 8 pixels that the screen suspects, and the refiner
at the pixels of those squares in which the trunk sees a crack.
"""

from concurrent.futures import Executor

import numpy as np

from edge.records.arrays import Grey, Indices, Mask
from edge.vision.blocks import Block, blocks_of, in_steps, with_margin
from edge.vision.compiled import loop
from edge.vision.contrast import CELL_PX, PLOT_PX, halved, local_contrast, mirrored_to, to_cells
from edge.vision.response import LOGIT_ZERO, NEAR_CODE, Response
from edge.vision.runtime import CPU, open_session
from edge.vision.screen import SCREEN_FILE, Screen

TRUNK_FILE, REFINER_FILE = "trunk.onnx", "refiner.onnx"
SQUARE_PX = 2 * CELL_PX
OWN_CELLS = [5, 6, 9, 10]  # a square's place in its patch

_PRESENT_CODE = LOGIT_ZERO - 16  # a chance of 27% of a crack in the square; fainter ones add only whiskers


class Network:
    def __init__(self, model_files: dict[str, bytes], provider: str = CPU) -> None:
        self._screen = Screen(model_files[SCREEN_FILE], provider)
        self._trunk = open_session(model_files[TRUNK_FILE], provider)
        self._refiner = open_session(model_files[REFINER_FILE], provider)
        channels = self._trunk.get_outputs()[1].shape[-1]
        self._no_squares = np.empty(0, np.intp), np.empty(0, np.intp), np.empty((0, channels), np.uint8)

    def respond(self, grey: Grey, pool: Executor, ignored: Mask | None = None) -> Response:
        close = [pool.submit(self._run_block, grey, block) for block in blocks_of(grey.shape)]
        # A wide crack outgrows the trunk's field of view, so it has a second look from afar.
        reduced = halved(halved(mirrored_to(CELL_PX, grey)))  # OpenCV halves far faster than it quarters
        afar = [pool.submit(self._run_block, reduced, block) for block in blocks_of(reduced.shape)]
        wide, taken = Response.joined(block.result() for block in afar).wide_parts(reduced.shape)
        _drop_fringe(wide, grey.shape)
        fine = (block.result() for block in close)
        cells = Response.joined([*(part.only(taken[part.rows, part.columns] == 0) for part in fine), wide])
        if ignored is not None:
            counted = cells.codes > NEAR_CODE
            x_px, y_px, _ = cells.pixels(counted)
            cells.codes[counted] *= ignored[y_px, x_px] == 0
            return cells.only(cells.near_a_crack)
        return cells

    def squares(self, cells: Grey) -> tuple[Grey, Grey]:
        """For each square of cells of local contrast: the logit code of a crack in it, and its features."""
        (presence,), (features,) = self._trunk.run(None, {"cells": cells[None]})
        return presence[..., 0], features

    def _run_block(self, grey: Grey, block: Block) -> Response:
        around, own = with_margin(block)
        seen = to_cells(mirrored_to(PLOT_PX, local_contrast(grey[around])))
        found = [self._present_squares(seen, part) for part in self._screen.suspect_parts(seen, own)]
        rows, columns, features = map(np.concatenate, zip(self._no_squares, *found, strict=True))
        patches = seen.reshape(-1, CELL_PX**2).take(patch_cells(rows, columns, seen.shape[:2]), axis=0)
        codes = np.empty(0, np.uint8)
        if len(rows):
            inputs = np.hstack([patches.reshape(len(rows), -1), features])
            (codes,) = self._refiner.run(None, {"patches": inputs[None, None]})
        cells = Response(
            (2 * rows[:, None] + (0, 0, 1, 1)).ravel() + around[0].start // CELL_PX,
            (2 * columns[:, None] + (0, 1, 0, 1)).ravel() + around[1].start // CELL_PX,
            codes.reshape(-1, CELL_PX**2),
            patches.take(OWN_CELLS, axis=1).reshape(-1, CELL_PX**2),
            features.repeat(len(OWN_CELLS), axis=0),
            np.zeros(len(rows) * len(OWN_CELLS), bool),
        )
        _drop_fringe(cells, grey.shape)
        return cells.only(cells.near_a_crack)

    def _present_squares(self, seen: Grey, part: Block) -> tuple[Indices, Indices, Grey]:
        """The row, column and features of each square of this part in which the trunk sees a crack."""
        around, own = with_margin(part)
        presence, features = self.squares(np.ascontiguousarray(seen[in_steps(around, CELL_PX)]))
        squares = in_steps(own, SQUARE_PX)
        present = presence[squares] > _PRESENT_CODE
        rows, columns = np.divmod(np.flatnonzero(present), present.shape[1])
        top, left = (span.start // SQUARE_PX for span in part)
        return rows + top, columns + left, features[squares][rows, columns]


@loop("intp[:, ::1](intp[::1], intp[::1], UniTuple(intp, 2))")
def patch_cells(rows: Indices, columns: Indices, grid_shape: tuple[int, ...]) -> Indices:
    """Squares × 16: the flat indices of the 4×4 cells on and around each square, which the refiner reads."""
    flat = np.empty((len(rows), 16), np.intp)
    for square in range(len(rows)):
        for cell in range(16):
            row = min(max(2 * rows[square] + cell // 4 - 1, 0), grid_shape[0] - 1)
            column = min(max(2 * columns[square] + cell % 4 - 1, 0), grid_shape[1] - 1)
            flat[square, cell] = row * grid_shape[1] + column
    return flat


def _drop_fringe(cells: Response, shape: tuple[int, ...]) -> None:
    """Of the mirrored pixels past the lower and right edges."""
    within_px = np.divmod(np.arange(CELL_PX**2), CELL_PX)
    for places, offsets_px, side_px in zip((cells.rows, cells.columns), within_px, shape, strict=True):
        last = np.flatnonzero(places >= side_px // CELL_PX)
        cells.codes[last] *= places[last, None] * CELL_PX + offsets_px < side_px
