"""Which way each crack runs, and the few points that describe its paths."""

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Indices, Points
from edge.vision.groups import sum_by
from edge.vision.width.stations import Stations

PATH_TOLERANCE_PX = 0.6
LONGEST_SEGMENT_PX = 64  # so that width samples lie all along even a straight path
_MAP_PATHS = 5
_MAP_ALIGNMENT = 0.35


def describe_directions(stations: Stations, points: Points) -> tuple[Floats, list[str]]:
    """Each crack's orientation and pattern. The picture's horizontal stands for the member's long axis."""
    reach = max(1, round(16 / stations.spacing_px))  # looks past the zigzag round the aggregate
    x, y = (points.take(stations.neighbour(reach), axis=0) - points).T
    lengths, doubled = np.hypot(x, y), 2 * np.arctan2(-y, x)
    across, along = (sum_by(stations.crack, lengths * wave(doubled)) for wave in (np.sin, np.cos))
    degrees = np.degrees(np.arctan2(across, along)) / 2
    aligned = np.hypot(across, along) > _MAP_ALIGNMENT * sum_by(stations.crack, lengths)
    network = ~aligned & (np.bincount(stations.path_cracks) >= _MAP_PATHS)
    patterns = np.select(
        [network, np.abs(degrees) < 30, np.abs(degrees) > 60],
        ["map", "longitudinal", "transverse"],
        "diagonal",
    )
    return np.rint(degrees) % 180, patterns.tolist()


def corners(stations: Stations, points_px: Points) -> NDArray[np.bool_]:
    """The stations worth keeping: a span is halved until it is short and follows its path."""
    longest = 2 ** int(np.log2(LONGEST_SEGMENT_PX / stations.spacing_px))
    places = stations.index - stations.first
    kept: NDArray[np.bool_] = (places % longest == 0) | (stations.index == stations.last)
    x, y = points_px.T
    for _ in range(longest.bit_length()):
        marks: Indices = np.flatnonzero(kept)
        spans = np.cumsum(kept) - 1
        start, end = marks[spans], marks[np.minimum(spans + 1, len(marks) - 1)]
        dx, dy = x[end] - x[start], y[end] - y[start]
        astray = np.abs(dx * (y - y[start]) - dy * (x - x[start])) > PATH_TOLERANCE_PX * np.hypot(dx, dy)
        kept[(start[astray] + end[astray]) // 2] = True
    return kept
