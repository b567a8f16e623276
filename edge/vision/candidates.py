"""Groups the network's cells into candidate cracks, joining the fragments of one crack."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Grey, Indices
from edge.vision.contrast import cell_grid_shape
from edge.vision.response import NEAR_CODE, Response

SEED_CODE = NEAR_CODE + 16  # a chance of 73% that a crack runs close by
FEWEST_SEED_PIXELS = 6  # in a fragment
FEWEST_CELLS = 10  # in a candidate: about 20 px of a fine crack
TIP_CELLS = 10  # the stretch that says where a fragment is heading
REACH_CELLS = 10  # a fragment looks this far ahead for the next, or half its own length
_TOUCHING = np.ones((3, 3), np.uint8)

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Candidates:
    cells: Response
    owners: Indices  # the candidate that each cell belongs to
    fragments: Indices  # the unbroken piece that each cell belongs to
    grid_shape: tuple[int, int]


def find_candidates(cells: Response, shape: tuple[int, ...]) -> Candidates:
    grid_shape = cell_grid_shape(shape)
    fragments = _parts(_grid(cells, grid_shape), cells)
    strong = np.bincount(fragments, (cells.codes > SEED_CODE).sum(axis=1))[fragments] >= FEWEST_SEED_PIXELS
    cells, fragments = cells.only(strong), _renumbered(fragments[strong])

    grid = _grid(cells, grid_shape)
    cv2.polylines(grid, list(_reaches(cells, fragments)), False, (1,))
    owners = _parts(np.asarray(cv2.dilate(grid, _TOUCHING)), cells)
    large = np.bincount(owners)[owners] >= FEWEST_CELLS
    return Candidates(
        cells.only(large), _renumbered(owners[large]), _renumbered(fragments[large]), grid_shape
    )


def means(groups: Indices, *series: np.ndarray) -> list[Values]:
    counts = np.bincount(groups)
    return [np.bincount(groups, values) / counts for values in series]


def largest(groups: Indices, values: np.ndarray) -> Values:
    result = np.full(groups.max(initial=-1) + 1, -np.inf)
    np.maximum.at(result, groups, values.astype(float))
    return result


def on_main_axis(columns: np.ndarray, rows: np.ndarray, groups: Indices) -> tuple[Values, Values]:
    """Where each cell lies along and across its group's main axis, in cells from the group's centre."""
    mean_x, mean_y = means(groups, columns, rows)
    x, y = columns - mean_x[groups], rows - mean_y[groups]
    wider, skew = means(groups, x * x - y * y, 2 * x * y)
    angles = np.arctan2(skew, wider) / 2
    cos, sin = np.cos(angles)[groups], np.sin(angles)[groups]
    return x * cos + y * sin, y * cos - x * sin


def _reaches(cells: Response, fragments: Indices) -> NDArray[np.int32]:
    """A line onwards from both tips of each fragment: lines × 2 ends × (x, y)."""
    along = on_main_axis(cells.columns, cells.rows, fragments)[0]
    reach = np.minimum((largest(fragments, along) + largest(fragments, -along)) / 2, REACH_CELLS)
    lines = []
    for ahead in along, -along:
        behind_tip = largest(fragments, ahead)[fragments] - ahead
        tip, stretch = (
            np.column_stack(means(fragments[near], cells.columns[near], cells.rows[near]))
            for near in (behind_tip < 1, behind_tip < TIP_CELLS)
        )
        heading = (tip - stretch) / np.maximum(np.linalg.norm(tip - stretch, axis=1, keepdims=True), 1)
        lines.append(np.stack([tip, tip + heading * reach[:, None]], axis=1))
    return np.concatenate(lines).round().astype(np.int32)


def _grid(cells: Response, grid_shape: tuple[int, int]) -> Grey:
    grid = np.zeros(grid_shape, np.uint8)
    grid[cells.rows, cells.columns] = 1
    return grid


def _parts(grid: Grey, cells: Response) -> Indices:
    return np.asarray(cv2.connectedComponents(grid)[1][cells.rows, cells.columns], np.intp)


def _renumbered(groups: Indices) -> Indices:
    """From 0, without gaps."""
    return np.asarray((np.cumsum(np.bincount(groups) > 0) - 1)[groups], np.intp)
