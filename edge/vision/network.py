"""Runs the crack network over a frame of any size, block by block."""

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

STRIDE_PX = 32  # the network's coarsest step; its input is a multiple of this
FEATURE_STEP_PX = 16
LOGIT_STEP, LOGIT_ZERO = 1 / 16, 128  # its output is the logit in these 8-bit steps
NEAR_LOGIT = -3  # above this a crack likely runs within two pixels; above 0 the pixel is likely in it
SURE_CODE = LOGIT_ZERO
FAINT_CODE = LOGIT_ZERO - 32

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
        self._session = open_session(model_files["network.onnx"], provider)

    def respond(self, grey: Grey, pool: Executor, ignored: Mask | None = None) -> Response:
        blocks = product(*(_blocks(side_px) for side_px in grey.shape))
        found = pool.map(partial(self._run_block, local_contrast(grey)), blocks)
        response = Response(
            *map(np.concatenate, zip(*(vars(block).values() for block in found), strict=True))
        )
        if ignored is not None:
            counted = response.codes > FAINT_CODE
            x_px, y_px, _ = response.pixels(counted)
            response.codes[counted] *= ignored[y_px, x_px] == 0
        return response

    def _run_block(self, contrast: Grey, block: tuple[slice, slice]) -> Response:
        rows_px, columns_px = block
        top, left = max(rows_px.start - _MARGIN_PX, 0), max(columns_px.start - _MARGIN_PX, 0)
        window = contrast[top : rows_px.stop + _MARGIN_PX, left : columns_px.stop + _MARGIN_PX]
        height, width = window.shape
        below, beside = -height % STRIDE_PX, -width % STRIDE_PX
        if below or beside:
            window = np.asarray(cv2.copyMakeBorder(window, 0, below, 0, beside, cv2.BORDER_REFLECT))
        seen = to_cells(window)
        (codes,), (features,) = self._session.run(None, {"cells": seen[None]})

        # The margins belong to other blocks, and the mirrored fringe to none.
        by_pixel = codes.reshape(*codes.shape[:2], CELL_PX, CELL_PX)
        _clear_outside(by_pixel.transpose(0, 2, 1, 3), rows_px.start - top, min(rows_px.stop - top, height))
        _clear_outside(
            by_pixel.transpose(1, 3, 0, 2), columns_px.start - left, min(columns_px.stop - left, width)
        )
        halves = (codes > FAINT_CODE).view(np.uint64)
        rows, columns = np.divmod(np.flatnonzero((halves[..., 0] | halves[..., 1]) != 0), codes.shape[1])
        cells_per_feature = FEATURE_STEP_PX // CELL_PX
        return Response(
            rows + top // CELL_PX,
            columns + left // CELL_PX,
            codes[rows, columns],
            seen[rows, columns],
            features[rows // cells_per_feature, columns // cells_per_feature],
        )


def _clear_outside(lines: Grey, start_px: int, stop_px: int) -> None:
    """`lines` is indexed by cell, then by pixel within the cell."""
    last, within = divmod(stop_px, CELL_PX)
    lines[: start_px // CELL_PX] = lines[last : last + 1, within:] = lines[last + 1 :] = 0


def _blocks(side_px: int) -> list[slice]:
    """Even spans that cover the side, whatever the number of cores, so every computer gets one result."""
    count, strides = -(-side_px // _LARGEST_BLOCK_PX), -(-side_px // STRIDE_PX)
    return [slice(*ends) for ends in pairwise(strides * i // count * STRIDE_PX for i in range(count + 1))]
