"""How much of the surface a frame shows, and how much of that could not be judged."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from edge.records.result import Record
from edge.records.scale import Scale
from edge.records.tiles import IGNORED, UNJUDGED


def frame_outline_px(width_px: int, height_px: int) -> NDArray[np.float64]:
    return np.asarray(np.subtract([(0, 0), (width_px, 0), (width_px, height_px), (0, height_px)], 0.5))


def unjudged_outlines_px(record: Record) -> Iterator[NDArray[np.float64]]:
    corners = _tile_corners_px(record)
    for row, column in np.argwhere(_marks(record) == UNJUDGED):
        yield corners[[row, row, row + 1, row + 1], [column, column + 1, column + 1, column]]


def frame_areas_m2(record: Record) -> tuple[float, float]:
    """The area that is not ignored, and the part of it that was judged. The frame must have a scale."""
    corners_px = _tile_corners_px(record)
    corners = (Scale.from_record(record["scale"]).to_mm(corners_px) @ (1, 1j)).reshape(corners_px.shape[:2])
    # Half the cross product of a tile's diagonals.
    falling, rising = corners[1:, 1:] - corners[:-1, :-1], corners[:-1, 1:] - corners[1:, :-1]
    areas_m2, marks = np.abs((falling * rising.conj()).imag) / 2e6, _marks(record)
    shown = marks != IGNORED
    return float(areas_m2[shown].sum()), float(areas_m2[shown & (marks != UNJUDGED)].sum())


def _marks(record: Record) -> NDArray[np.str_]:
    return np.array([list(row) for row in record["tiles"]["rows"]])


def _tile_corners_px(record: Record) -> NDArray[np.float64]:
    sides_px = record["picture_width_px"], record["picture_height_px"]
    edges = ([*range(0, side, record["tiles"]["size"]), side] for side in sides_px)
    return np.asarray(np.dstack(np.meshgrid(*edges)) - 0.5)
