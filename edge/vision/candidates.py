"""Groups the network's pixels into candidate cracks, and describes each for the head."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import csr_array

from edge.records.arrays import Floats, Indices, Mask
from edge.vision.contrast import CELL_PX
from edge.vision.network import FEATURE_STEP_PX, Response

SURE_LOGIT = 0.0
FEWEST_SURE_PIXELS = 8  # in a fragment
SHORTEST_SPAN_PX = 20

# Each trait, with the way that it can only move the odds of a crack (0: either way).
TRAITS = {
    "span_px": 1,
    "evidence": 1,
    "mean_logit": 1,
    "top_logit": 1,
    "sure_share": 1,
    "cells": 0,
    "fill": 0,
    "wander_px": 0,
    "elongation": 0,
    "fragments": 0,
    "contrast": 0,
    "contrast_spread": 0,
    "border_share": 0,
}
_BRIDGE = np.ones((4, 4), np.uint8)  # in cells: fragments up to about 16 px apart are one crack


@dataclass(frozen=True)
class Candidates:
    x_px: Indices
    y_px: Indices
    logits: Floats
    owners: Indices  # the candidate that each pixel belongs to
    descriptions: Floats  # a row for each candidate: TRAITS, then the network's mean features along it


def find_candidates(response: Response, ignored: Mask | None = None) -> Candidates:
    x_px, y_px = response.x_px, response.y_px
    grid = np.zeros([-(-side_px // CELL_PX) for side_px in response.shape], np.uint8)
    cell_of = y_px // CELL_PX * grid.shape[1] + x_px // CELL_PX
    kept = np.ones(len(x_px), bool) if ignored is None else ignored[y_px, x_px] == 0

    grid.ravel()[cell_of[kept]] = 1
    fragment_count, labels = cv2.connectedComponents(grid)
    fragment = labels.ravel()[cell_of].astype(np.intp)
    sure_pixels = np.bincount(fragment[kept & (response.logits > SURE_LOGIT)], minlength=fragment_count)
    kept &= sure_pixels[fragment] >= FEWEST_SURE_PIXELS
    grid[:] = 0
    grid.ravel()[cell_of[kept]] = 1

    count, labels, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(grid, _BRIDGE))
    spans_px = np.hypot(*(boxes[:, 2:4].T - len(_BRIDGE) + 1)) * CELL_PX
    wanted = (spans_px >= SHORTEST_SPAN_PX) & (np.arange(count) > 0)
    numbers = np.where(wanted, np.cumsum(wanted) - 1, -1)
    owners = numbers[labels.ravel()[cell_of]]
    kept &= owners >= 0
    owners, logits = owners[kept], response.logits[kept]

    # Shape and features need no more than one point in each cell.
    cells = np.flatnonzero(grid.view(bool))
    cell_owners = numbers[labels.ravel()[cells]]
    cells, cell_owners = cells[cell_owners >= 0], cell_owners[cell_owners >= 0]
    owner_of_fragment = np.full(fragment_count, -1)
    owner_of_fragment[fragment[kept]] = owners
    traits = _strength(owners, logits, response.contrast[kept]) | _shape(cell_owners, cells, grid.shape)
    traits["span_px"] = spans_px[wanted]
    traits["fill"] = np.bincount(owners) / traits["cells"]
    traits["evidence"] = traits["cells"] * traits["sure_share"]
    traits["fragments"] = np.bincount(owner_of_fragment[owner_of_fragment >= 0]) / traits["span_px"]
    features = _mean_features(response, cell_owners, cells, grid.shape[1], int(wanted.sum()))
    descriptions = np.column_stack([*(traits[name] for name in TRAITS), features]).astype(np.float32)
    return Candidates(x_px[kept], y_px[kept], logits, owners, descriptions)


def _means(owners: Indices, *series: np.ndarray) -> list[np.ndarray]:
    counts = np.bincount(owners)
    return [np.bincount(owners, values) / counts for values in series]


def _strength(owners: Indices, logits: Floats, contrast: np.ndarray) -> dict[str, np.ndarray]:
    squares = np.square(contrast, dtype=np.float32)
    mean_logit, sure_share, mean, mean_square = _means(owners, logits, logits > SURE_LOGIT, contrast, squares)
    top_logit = np.zeros(len(mean), np.float32)
    np.maximum.at(top_logit, owners, logits)
    return {
        "mean_logit": mean_logit,
        "top_logit": top_logit,
        "sure_share": sure_share,
        "contrast": mean,
        "contrast_spread": np.sqrt(np.maximum(mean_square - mean**2, 0)),
    }


def _shape(owners: Indices, cells: Indices, grid_shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """A seam keeps to its axis over any length; a crack wanders off it."""
    y, x = np.divmod(cells, grid_shape[1])
    on_border = (np.minimum(x, y) < 2) | (x >= grid_shape[1] - 2) | (y >= grid_shape[0] - 2)
    mean_x, mean_y, xx, yy, xy, border_share = _means(owners, x, y, x * x, y * y, x * y, on_border)
    xx, yy, xy = xx - mean_x**2, yy - mean_y**2, xy - mean_x * mean_y
    gap = np.hypot((xx - yy) / 2, xy)
    along, across = (np.sqrt(np.maximum((xx + yy) / 2 + sign * gap, 0) + 1 / 12) for sign in (1, -1))
    return {
        "cells": np.bincount(owners),
        "wander_px": across * CELL_PX,
        "elongation": along / across,
        "border_share": border_share,
    }


def _mean_features(response: Response, owners: Indices, cells: Indices, columns: int, count: int) -> Floats:
    y, x = (index * CELL_PX // FEATURE_STEP_PX for index in np.divmod(cells, columns))
    members = (np.ones(len(cells), np.float32), (owners, np.arange(len(cells))))
    totals = csr_array(members, shape=(count, len(cells))) @ response.features[y, x]
    return np.asarray(totals / np.bincount(owners)[:, None], np.float32)
