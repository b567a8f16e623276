"""The proof of a match: the fine grain between the joints is the same in both pictures.

Formwork, tiles and bricks repeat their joints, but never their sand and pores.
"""

from functools import lru_cache

import cv2
import numpy as np

from edge.records.arrays import Floats
from edge.records.tiles import IGNORED
from edge.survey.merge.views import Look
from edge.survey.merge.warp import Warp, grid

CELL_PX = 32
_LEAST_CELLS = 8
_AGREEING = 0.35  # correlation; chance gives 0 ± 0.12
_LEAST_AGREEING_SHARE = 0.55  # of the cells that have grain in both pictures
_LEAST_OVERLAP_SHARE = 0.25  # of all the cells that overlap
_FAINTEST_GRAIN = 0.2  # grey levels
_LOUD = 2.2  # times the picture's usual grain


def grain_agrees(first: Look, second: Look, warp: Warp) -> bool:
    shape = (first.size_px[::-1] // CELL_PX).astype(int)
    rows, columns = shape
    # Half a cell between the points, and a ring of them outside, keeps the enlarged map exact to the edges.
    step_px = CELL_PX // 2
    points = first.to_units(grid(*((np.arange(-1, 2 * n + 1) + 0.5) * step_px - 0.5 for n in shape[::-1])))
    coarse = second.to_px(warp(points)).reshape(2 * rows + 2, 2 * columns + 2, 2).astype(np.float32)
    fine = cv2.resize(coarse, None, fx=step_px, fy=step_px)[step_px:-step_px, step_px:-step_px]
    ours = _grain(first)[: rows * CELL_PX, : columns * CELL_PX]
    theirs = cv2.remap(_grain(second), fine, None, cv2.INTER_LINEAR)
    both = ((ours != 0) & (theirs != 0)).astype(np.float32)

    def by_cell(values: Floats) -> Floats:
        means = cv2.resize(values, (int(columns), int(rows)), interpolation=cv2.INTER_AREA)
        return np.asarray(means, values.dtype).ravel()

    centres = first.to_units(grid(*((np.arange(n) + 0.5) * CELL_PX for n in shape[::-1])))
    overlap = second.view.holds(warp(centres)) & (first.view.marks_at(centres) != IGNORED)
    grainy = overlap & (by_cell(both) > 0.25)
    power = by_cell(ours * ours * both) * by_cell(theirs * theirs * both)
    agreeing = (grainy & (by_cell(ours * theirs) > _AGREEING * np.sqrt(power))).sum()
    needed = _LEAST_CELLS, _LEAST_AGREEING_SHARE * grainy.sum(), _LEAST_OVERLAP_SHARE * overlap.sum()
    return bool(agreeing >= max(needed))


def forget_grain() -> None:
    _grain.cache_clear()


@lru_cache(maxsize=48)
def _grain(look: Look) -> Floats:
    """Zero where the picture is blank, and on and around whatever stands out from the grain."""
    level = look.grey().astype(np.float32)
    grain = cv2.GaussianBlur(level, (0, 0), 1.2) - cv2.GaussianBlur(level, (0, 0), 3)
    strength = cv2.blur(np.abs(grain), (7, 7))
    alive = cv2.blur(np.abs(grain), (15, 15)) > _FAINTEST_GRAIN
    usual = np.quantile(strength[alive][::7], 0.3) if alive.any() else 0
    loud = cv2.dilate((strength > _LOUD * usual).astype(np.uint8), np.ones((7, 7), np.uint8))
    return np.asarray(grain * (alive & (loud == 0)), np.float32)
