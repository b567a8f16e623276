"""A cheap first look, which spares the trunk the plainly sound parts of a picture."""

import cv2
import numpy as np

from edge.records.arrays import Floats, Grey, Mask
from edge.vision.blocks import MARGIN_PX, Block, in_steps
from edge.vision.contrast import PLOT_PX
from edge.vision.response import LOGIT_STEP, LOGIT_ZERO
from edge.vision.runtime import open_session

SCREEN_FILE = "screen.onnx"

_SUSPECT_LOGIT = -0.5
_TRAIL_LOGIT, _TRAIL_PLOTS = -3, 2  # from a suspect plot a crack may run on so faintly, and so far
_AROUND = np.ones((3, 3), np.uint8)
_CALL_PLOTS = 15  # calling the trunk costs as much as showing it so many more
_LEAST_SPLIT_PLOTS, _FULLEST_SPLIT = 7, 0.7  # or the new margins would outweigh what a split saves


class Screen:
    def __init__(self, graph: bytes, provider: str) -> None:
        self._session = open_session(graph, provider)

    def suspect_parts(self, cells: Grey, within: Block) -> list[Block]:
        ((codes,),) = self._session.run(None, {"cells": cells[None]})
        return cover(suspect_plots((codes[..., 0] - np.float32(LOGIT_ZERO)) * LOGIT_STEP), within)


def suspect_plots(logits: Floats) -> Mask:
    """Those likely to hold a crack, the faint trails that lead from them, and the plots beside both."""
    suspect, faint = ((logits > least).view(np.uint8) for least in (_SUSPECT_LOGIT, _TRAIL_LOGIT))
    for _ in range(_TRAIL_PLOTS):
        suspect = np.minimum(cv2.dilate(suspect, _AROUND), faint)
    return np.asarray(cv2.dilate(suspect, _AROUND))


def cover(suspect: Mask, within: Block) -> list[Block]:
    """Rectangles, none overlapping, that hold every suspect plot of the block at little cost."""
    plots = suspect[in_steps(within, PLOT_PX)]
    left, top, width, height = cv2.boundingRect(plots)
    if not width:
        return []
    plots = plots[top : top + height, left : left + width]
    top_px, left_px = within[0].start + top * PLOT_PX, within[1].start + left * PLOT_PX
    whole = np.s_[top_px : top_px + height * PLOT_PX, left_px : left_px + width * PLOT_PX]
    if max(width, height) < _LEAST_SPLIT_PLOTS or np.count_nonzero(plots) > _FULLEST_SPLIT * plots.size:
        return [whole]

    # Cut the longer side where it is emptiest, away from its ends.
    axis = int(width > height)
    counts, quarter = plots.sum(axis=1 - axis), plots.shape[axis] // 4
    cut_px = whole[axis].start + (quarter + int(counts[quarter:-quarter].argmin())) * PLOT_PX
    parts = []
    for span in slice(whole[axis].start, cut_px), slice(cut_px, whole[axis].stop):
        parts += cover(suspect, (*whole[:axis], span, *whole[axis + 1 :]))
    return min([whole], parts, key=_cost_px)


def _cost_px(parts: list[Block]) -> int:
    sides_px = ([span.stop - span.start + 2 * MARGIN_PX for span in part] for part in parts)
    return sum(height * width + _CALL_PLOTS * PLOT_PX**2 for height, width in sides_px)
