"""Evenly spaced measuring stations along all of a frame's paths, held in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.records.arrays import Floats, Indices, Points
from edge.records.crack import Trace

FINEST_SPACING_PX = 2.5
COARSEST_SPACING_PX = 12.0
STATIONS_WANTED = 5000


@dataclass(frozen=True)
class Stations:
    """Which stations belong together. A path's stations are consecutive, and so are a crack's."""

    counts: Indices  # per path, two or more
    path_cracks: Indices  # per path
    spacing_px: float

    @cached_property
    def path(self) -> Indices:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def crack(self) -> Indices:
        return self.path_cracks[self.path]

    @cached_property
    def first(self) -> Indices:
        """Of each station's path."""
        return (np.cumsum(self.counts) - self.counts)[self.path]

    @cached_property
    def last(self) -> Indices:
        return self.first + self.counts[self.path] - 1

    @cached_property
    def index(self) -> Indices:
        return np.arange(len(self.path))

    def neighbour(self, shift: int | Indices) -> Indices:
        """The station that many places along the same path, stopping at its ends."""
        return np.asarray(np.clip(self.index + shift, self.first, self.last))

    def smooth(self, values: Floats, sigma_px: float) -> Floats:
        """Blur along each path. Its ends stay put, so that a path does not shrink."""
        reach = np.minimum(self.index - self.first, self.last - self.index).clip(max=1)
        before, after = self.index - reach, self.index + reach
        variance = (sigma_px / self.spacing_px) ** 2
        passes = int(np.ceil(2 * variance))
        for _ in range(passes):
            bend = values.take(before, axis=0) + values.take(after, axis=0) - 2 * values
            values = values + bend * (variance / passes / 2)
        return values

    def straighten(self, points: Points, reaches_px: Floats) -> Points:
        """Average each point with those so far before and after it."""
        room = np.minimum(self.index - self.first, self.last - self.index)
        reach = np.minimum((reaches_px / self.spacing_px).astype(np.intp), room)
        before, after = points.take(self.index - reach, axis=0), points.take(self.index + reach, axis=0)
        return np.asarray((before + points + after) / 3)

    def running_median(self, values: Floats, taps: int, stride: int | Indices = 1) -> Floats:
        return self.ranked(values, taps, stride)[:, taps // 2]

    def ranked(self, values: Floats, taps: int, stride: int | Indices) -> Floats:
        """Stations × the values around each, least first.

        Near a path's end the window slides inwards, so the end itself never gets extra votes.
        """
        half = taps // 2
        span = np.minimum(2 * half * stride, self.last - self.first)
        start = np.clip(self.index - span // 2, self.first, self.last - span)
        window = start[:, None] + (span[:, None] * np.arange(taps) + half) // (2 * half)
        return np.sort(values[window], axis=1)

    def steps(self, points: Points) -> Points:
        """From each station to the next; zero at the end of a path."""
        return points.take(self.neighbour(1), axis=0) - points

    def normals(self, points: Points, reaches_px: Floats) -> Points:
        reach = np.rint(reaches_px / self.spacing_px).astype(np.intp).clip(min=1)
        chords = points.take(self.neighbour(reach), axis=0) - points.take(self.neighbour(-reach), axis=0)
        angles = np.arctan2(chords[:, 1], chords[:, 0])
        return np.column_stack([-np.sin(angles), np.cos(angles)])


def place_stations(traces: Sequence[Trace]) -> tuple[Stations, Points, Floats]:
    """The stations, where each lies, and the width of the mask there."""
    paths = [path for trace in traces for path in trace.paths_px]
    points = np.concatenate(paths)
    mask_widths_px = np.concatenate([widths for trace in traces for widths in trace.mask_widths_px])
    ends = np.cumsum([len(path) for path in paths]) - 1
    starts = np.concatenate([[0], ends[:-1] + 1])

    steps_px = np.hypot(np.diff(points[:, 0]), np.diff(points[:, 1]))
    steps_px[ends[:-1]] = 1  # any gap will do between one path and the next
    along_px = np.concatenate([[0], np.cumsum(steps_px, dtype=np.float64)])
    lengths_px = along_px[ends] - along_px[starts]

    spacing_px = float(np.clip(lengths_px.sum() / STATIONS_WANTED, FINEST_SPACING_PX, COARSEST_SPACING_PX))
    stations = Stations(
        counts=np.maximum(np.rint(lengths_px / spacing_px), 1).astype(np.intp) + 1,
        path_cracks=np.repeat(np.arange(len(traces)), [len(trace.paths_px) for trace in traces]),
        spacing_px=spacing_px,
    )
    shares = (stations.index - stations.first) / (stations.last - stations.first)
    wanted_px = along_px[starts][stations.path] + shares * lengths_px[stations.path]
    x, y, hints_px = (
        np.interp(wanted_px, along_px, values).astype(np.float32) for values in (*points.T, mask_widths_px)
    )
    return stations, np.column_stack([x, y]), hints_px
