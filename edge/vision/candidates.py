"""Groups the network's cells into candidate cracks, joining the fragments of one crack."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Grey, Indices
from edge.vision.contrast import cell_grid_shape
from edge.vision.groups import extremes_by, on_main_axis, sum_rows_by
from edge.vision.response import NEAR_CODE, Response

SEED_CODE = NEAR_CODE + 16  # a chance of 73% that a crack runs close by
FEWEST_SEED_PIXELS = 6  # in a fragment
FEWEST_CELLS = 10  # in a candidate: about 20 px of a fine crack
TIP_CELLS = 10  # the stretch that says where a fragment is heading
REACH_CELLS = 10  # a fragment looks this far ahead for the next, or half its own length
_TOUCHING = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Candidates:
    cells: Response
    owners: Indices  # the candidate that each cell belongs to
    fragments: Indices  # the unbroken piece that each cell belongs to
    grid_shape: tuple[int, int]


def find_candidates(cells: Response, shape: tuple[int, ...]) -> Candidates:
    grid_shape = cell_grid_shape(shape)
    places = cells.rows * grid_shape[1] + cells.columns
    grid = np.zeros(grid_shape, np.uint8)
    grid.ravel()[places] = 1
    fragments = _parts(grid, places)
    seeds = sum_rows_by(fragments, (cells.codes > SEED_CODE).view(np.uint8)).sum(axis=1)
    kept, fragments = _members(fragments, seeds >= FEWEST_SEED_PIXELS)

    grid.ravel()[places] = kept
    cv2.polylines(grid, list(_reaches(cells.columns[kept], cells.rows[kept], fragments)), False, (1,))
    owners = _parts(np.asarray(cv2.dilate(grid, _TOUCHING)), places[kept])
    large, owners = _members(owners, np.bincount(owners) >= FEWEST_CELLS)
    kept[kept], fragments = large, fragments[large]
    return Candidates(
        cells.only(kept), owners, _members(fragments, np.bincount(fragments) > 0)[1], grid_shape
    )


def _reaches(columns: Indices, rows: Indices, fragments: Indices) -> NDArray[np.int32]:
    """A line onwards from both tips of each fragment: lines × 2 ends × (x, y)."""
    x, y = columns.astype(np.float32), rows.astype(np.float32)
    along = on_main_axis(fragments, x, y)[0]
    ends = extremes_by(fragments, along)
    reach = np.minimum((ends[1] - ends[0]) / 2, REACH_CELLS)

    def centres(members: Indices) -> NDArray[np.float64]:
        terms = np.column_stack([x[members], y[members], np.ones(len(members), np.float32)])
        sums = sum_rows_by(fragments[members], terms)
        return sums[:, :2] / sums[:, 2:]

    lines = []
    for end in ends:
        behind_tip = np.abs(end[fragments] - along)
        tip, stretch = (centres(np.flatnonzero(behind_tip < cells)) for cells in (1, TIP_CELLS))
        heading = (tip - stretch) / np.maximum(np.linalg.norm(tip - stretch, axis=1, keepdims=True), 1)
        lines.append(np.stack([tip, tip + heading * reach[:, None]], axis=1))
    return np.concatenate(lines).round().astype(np.int32)


def _parts(grid: Grey, places: Indices) -> Indices:
    return np.asarray(cv2.connectedComponents(grid)[1].take(places), np.intp)


def _members(groups: Indices, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], Indices]:
    """Which belong to the chosen groups, and to which of those, counted from 0."""
    members = chosen.take(groups)
    return members, (np.cumsum(chosen, dtype=np.intp) - 1).take(groups[members])
