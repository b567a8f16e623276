"""Runs the crack network over a frame of any size, block by block."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product

import cv2
import numpy as np
import onnxruntime

from edge.records.arrays import Floats, Grey, Indices
from edge.vision.contrast import CELL_PX, local_contrast, to_cells

STRIDE_PX = 32  # the network's coarsest step; its input is a multiple of this
FEATURE_STEP_PX = 16
LOGIT_STEP, LOGIT_ZERO = 1 / 16, 128  # its output is the logit in these 8-bit steps
FAINTEST_LOGIT = -1.75  # a chance of 15%: enough to carry a crack across a faint stretch

_LARGEST_BLOCK_PX = 2752
_MARGIN_PX = 64  # of context around a block


@dataclass(frozen=True)
class Response:
    """The pixels that may be crack. All later work scales with these, not with the frame."""

    x_px: Indices
    y_px: Indices
    logits: Floats
    contrast: Grey  # the code that the network saw at each
    features: Grey  # rows × columns × channels, every FEATURE_STEP_PX
    shape: tuple[int, ...]


class Network:
    def __init__(self, onnx_model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # blocks run side by side, which scales better and never spins
        options.enable_mem_pattern = False  # it would keep a plan for every size of picture
        self._session = onnxruntime.InferenceSession(onnx_model, options, ["CPUExecutionProvider"])
        self._channels: int = self._session.get_outputs()[1].shape[-1]

    def respond(self, grey: Grey, pool: Executor) -> Response:
        contrast = local_contrast(grey)
        rows, columns = (_blocks(side_px) for side_px in grey.shape)
        grid = (rows[-1].stop // FEATURE_STEP_PX, columns[-1].stop // FEATURE_STEP_PX)
        features = np.empty((*grid, self._channels), np.uint8)
        found = pool.map(partial(self._run_block, contrast, features), product(rows, columns))
        x_px, y_px, codes = (np.concatenate(parts) for parts in zip(*found, strict=True))
        logits = (codes.astype(np.float32) - LOGIT_ZERO) * np.float32(LOGIT_STEP)
        return Response(x_px, y_px, logits, contrast[y_px, x_px], features, grey.shape)

    def _run_block(
        self, contrast: Grey, features: Grey, block: tuple[slice, slice]
    ) -> tuple[Indices, Indices, Grey]:
        rows, columns = block
        top, left = max(rows.start - _MARGIN_PX, 0), max(columns.start - _MARGIN_PX, 0)
        window = contrast[top : rows.stop + _MARGIN_PX, left : columns.stop + _MARGIN_PX]
        below, beside = (-side_px % STRIDE_PX for side_px in window.shape)
        if below or beside:
            window = np.asarray(cv2.copyMakeBorder(window, 0, below, 0, beside, cv2.BORDER_REFLECT))
        (codes,), (seen,) = self._session.run(None, {"cells": to_cells(window)[None]})

        own = features[_coarse(rows), _coarse(columns)]
        row, column = (rows.start - top) // FEATURE_STEP_PX, (columns.start - left) // FEATURE_STEP_PX
        own[:] = seen[row : row + own.shape[0], column : column + own.shape[1]]

        hits = np.flatnonzero(codes > round(LOGIT_ZERO + FAINTEST_LOGIT / LOGIT_STEP))
        cell = hits // CELL_PX**2
        cell_row, within = cell // codes.shape[1], hits - cell * CELL_PX**2
        down = within // CELL_PX
        y_px = top + cell_row * CELL_PX + down
        x_px = left + (cell - cell_row * codes.shape[1] - down) * CELL_PX + within
        inside = (y_px >= rows.start) & (y_px < min(rows.stop, contrast.shape[0]))
        inside &= (x_px >= columns.start) & (x_px < min(columns.stop, contrast.shape[1]))
        return x_px[inside], y_px[inside], codes.ravel()[hits[inside]]


def _blocks(side_px: int) -> list[slice]:
    """Even spans that cover the side, whatever the number of cores, so every computer gets one result."""
    count, strides = -(-side_px // _LARGEST_BLOCK_PX), -(-side_px // STRIDE_PX)
    return [slice(*ends) for ends in pairwise(strides * i // count * STRIDE_PX for i in range(count + 1))]


def _coarse(span_px: slice) -> slice:
    return slice(span_px.start // FEATURE_STEP_PX, span_px.stop // FEATURE_STEP_PX)
