"""From crack pixels to centre lines that run from end or fork to end or fork."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Grey, Indices
from edge.records.crack import Trace
from edge.vision.compiled import loop
from edge.vision.contrast import CELL_PX, cell_grid_shape
from edge.vision.detection import Detection
from edge.vision.thinning import thin

STEP_PX = 2  # lines are found at half resolution; the width stage centres them exactly
STONE_PX = 24  # a crack that passes both sides of anything this small is still one line
SPUR_STEPS = 4  # a side line no longer than this plus the crack's width is a bump in its edge


@dataclass(frozen=True)
class Chains:
    nodes: Indices  # of all chains, one after the other
    sizes: Indices
    of_link: Indices  # the chain that each link lies in


def trace_cracks(detection: Detection) -> list[Trace]:
    if not len(detection.owners):
        return []
    grid, owner_grid = _solid_grids(detection)
    nodes, layers = thin(grid)
    rows, columns = np.divmod(nodes, grid.shape[1])
    owners = owner_grid[_cell_of(rows), _cell_of(columns)].astype(np.intp)

    links = _links(grid, nodes)
    chains = chains_of(links, len(nodes))
    for _ in range(2):  # a forked spur leaves its stem behind
        links = links[:, ~_spurs(chains, links, layers, owners)[chains.of_link]]
        chains = chains_of(links, len(nodes))

    points_px = (np.stack([columns[chains.nodes], rows[chains.nodes]], axis=1) - 1) * STEP_PX + (
        STEP_PX - 1
    ) / 2
    points_px = np.minimum(points_px, np.array(detection.shape[::-1]) - 1).astype(np.float32)
    # The faint margin that was thinned along with the mask adds about two pixels to each side.
    widths_px = np.maximum(layers[chains.nodes].astype(np.float32) * STEP_PX - 3, 3)
    stops = np.cumsum(chains.sizes)
    spans: dict[int, list[slice]] = {}
    for owner, stop, size in zip(owners[chains.nodes[stops - 1]].tolist(), stops, chains.sizes, strict=True):
        spans.setdefault(owner, []).append(slice(stop - size, stop))
    return [
        Trace(
            tuple(points_px[span] for span in its_spans),
            tuple(widths_px[span] for span in its_spans),
            float(detection.confidences[owner]),
        )
        for owner, its_spans in sorted(spans.items())
    ]


def _solid_grids(detection: Detection) -> tuple[Grey, NDArray[np.int32]]:
    """1 for each step on a crack, within an empty border; and for each cell, which crack it is in."""
    rows, columns = cell_grid_shape(detection.shape)
    owners = np.zeros((rows, columns), np.int32)
    owners.put(detection.rows * columns + detection.columns, detection.owners)
    grid = np.zeros((2 * rows + 2, 2 * columns + 2), np.uint8)
    _mark_steps(grid, detection.rows, detection.columns, detection.near.view(np.uint16))
    for outline in cv2.findContours(grid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if _is_stone(outline, grid):
            cv2.fillPoly(grid, [outline], (1,))
            cells = _cell_of(outline)
            cv2.fillPoly(owners, [cells], (int(owners[cells[0, 0, 1], cells[0, 0, 0]]),))
    return grid, owners


@loop("void(u1[:, ::1], intp[:], intp[:], u2[:, ::1])")
def _mark_steps(grid: Grey, rows: Indices, columns: Indices, pairs: NDArray[np.uint16]) -> None:
    """`pairs` has two numbers for each row of a cell, each of two pixels side by side."""
    for cell in range(len(pairs)):
        for down, right in ((0, 0), (0, 1), (1, 0), (1, 1)):
            marked = pairs[cell, 4 * down + right] | pairs[cell, 4 * down + 2 + right]
            grid[2 * rows[cell] + down + 1, 2 * columns[cell] + right + 1] = marked > 0


def _is_stone(outline: np.ndarray, grid: Grey) -> bool:
    """A hole that is small, or no wider than the gap on both sides of it together."""
    area_px = cv2.contourArea(outline, oriented=True) * STEP_PX**2
    if area_px <= STONE_PX**2:
        return area_px > 0  # only holes run clockwise
    left, top, width, height = cv2.boundingRect(outline)
    rows = slice(max(top - height // 2, 0), top + height * 3 // 2)
    around = grid[rows, max(left - width // 2, 0) : left + width * 3 // 2]
    return 2 * cv2.countNonZero(around) > around.size


def _cell_of(steps: np.ndarray) -> np.ndarray:
    return np.asarray((steps - 1) // (CELL_PX // STEP_PX))


def _links(grid: Grey, nodes: Indices) -> Indices:
    """2 × n: neighbouring nodes. A diagonal counts only where no corner joins the two."""
    flat, columns = grid.ravel().view(bool), grid.shape[1]
    right, left, down = flat[nodes + 1], flat[nodes - 1], flat[nodes + columns]
    steps = {
        1: right,
        columns: down,
        columns + 1: flat[nodes + columns + 1] & ~right & ~down,
        columns - 1: flat[nodes + columns - 1] & ~left & ~down,
    }
    return np.hstack(
        [[np.flatnonzero(has), np.searchsorted(nodes, nodes[has] + to)] for to, has in steps.items()]
    )


def chains_of(links: Indices, node_count: int) -> Chains:
    return Chains(*_walk(np.ascontiguousarray(links.T, np.intp).ravel(), node_count))


@loop("UniTuple(intp[::1], 3)(intp[::1], intp)")
def _walk(ends: Indices, node_count: int) -> tuple[Indices, Indices, Indices]:
    """`ends` holds the two nodes of each link side by side, so `end ^ 1` is the other end of a link."""
    degrees, both = np.zeros(node_count, np.intp), np.zeros(node_count, np.intp)
    for end, node in enumerate(ends):
        degrees[node] += 1
        both[node] ^= end  # where just two links meet, this leads from either to the other
    of_link = np.full(len(ends) // 2, -1, np.intp)
    nodes, sizes = np.empty(len(ends), np.intp), np.zeros(len(of_link), np.intp)
    count = chain = 0
    for rings in (False, True):  # a ring has no end or fork to start from
        for start in range(len(ends)):
            if of_link[start // 2] >= 0 or (degrees[ends[start]] == 2 and not rings):
                continue
            nodes[count], end, size = ends[start], start, 1
            while of_link[end // 2] < 0:
                of_link[end // 2] = chain
                node = nodes[count + size] = ends[end ^ 1]
                size += 1
                if degrees[node] == 2:
                    end = both[node] ^ end ^ 1
            sizes[chain] = size
            count, chain = count + size, chain + 1
    return nodes[:count], sizes[:chain], of_link


def _spurs(chains: Chains, links: Indices, layers: Grey, owners: Indices) -> np.ndarray:
    stops = np.cumsum(chains.sizes)
    ends = chains.nodes[np.stack([stops - chains.sizes, stops - 1])]
    dangling = (np.bincount(links.ravel())[ends] == 1).any(axis=0)
    longest = np.zeros(owners.max() + 1, np.intp)
    np.maximum.at(longest, owners[ends[0]], chains.sizes)
    short = chains.sizes <= SPUR_STEPS + layers[ends].max(axis=0).astype(np.intp)
    return np.asarray(dangling & short & (chains.sizes < longest[owners[ends[0]]]))
