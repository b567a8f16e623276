"""Settles where each crack ends, from the picture.

A detector's mask may stop short of a plain dark line, break it in two, or run on into the surface's texture.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Grey, Indices, Mask
from edge.records.crack import Trace
from edge.vision.groups import median_by
from edge.vision.width.ridges import CELL_PX, STEP_PX, Places, contrasts_at, follow
from edge.vision.width.stations import Stations

_HEADING_POINTS = 4  # so many give a direction
_CLEAR_CONTRAST = 0.15  # a crack any fainter is left as the detector drew it
_FOLLOWED_SHARE = 0.6  # of the crack's usual contrast, which its line must keep
_LONGEST_FOLLOW_STEPS = 80  # and less than the path's own length, so that a speck cannot claim a joint
# A stretch is no part of a crack if it is this much fainter, and the crack too even to have faded so far.
_FAINT_SHARE, _FAINT_DEVIATIONS = 0.5, 5
_LONGEST_TAIL_POINTS = 24  # a longer faint stretch may be a hairline, and is kept
_IGNORED = -1


@dataclass
class _Path:
    crack: int
    confidence: float
    places: Places
    mask_widths_px: Floats
    width_px: float
    least_contrast: float
    free_ends: list[bool]  # the start and the end: whether the line may go on there


def settle_ends(grey: Grey, traces: Sequence[Trace], ignored: Mask | None) -> list[Trace]:
    """Cracks that prove to be one line become one trace."""
    paths = _trimmed_paths(grey, traces) if traces else []
    if not paths:
        return []
    parents = {path.crack: path.crack for path in paths}

    def root(crack: int) -> int:
        while parents[crack] != crack:
            crack = parents[crack]
        return crack

    taken = _taken_cells(paths, grey.shape, ignored)
    for number, path in enumerate(paths, 1):
        for way, free in zip((-1, 1), path.free_ends, strict=True):
            if free and (met := _extend(path, number, way, grey, taken)) > 0:
                parents[root(paths[met - 1].crack)] = root(path.crack)
    cracks = defaultdict(list)
    for path in paths:
        cracks[root(path.crack)].append(path)
    return [
        Trace(
            tuple(np.ascontiguousarray(path.places).view(np.float32).reshape(-1, 2) for path in crack),
            tuple(path.mask_widths_px for path in crack),
            max(path.confidence for path in crack),
        )
        for crack in cracks.values()
    ]


def _trimmed_paths(grey: Grey, traces: Sequence[Trace]) -> list[_Path]:
    lines = [points for trace in traces for points in trace.paths_px]
    places = np.concatenate(lines, dtype=np.float32).view(np.complex64).ravel()
    hints_px = np.concatenate([each for trace in traces for each in trace.mask_widths_px], dtype=np.float32)
    cracks = np.repeat(np.arange(len(traces)), [len(trace.paths_px) for trace in traces])
    points = Stations(np.array([len(line) for line in lines]), cracks, spacing_px=2)
    widths_px = median_by(points.path, hints_px)

    chords = places[points.neighbour(_HEADING_POINTS)] - places[points.neighbour(-_HEADING_POINTS)]
    contrasts = contrasts_at(grey, places, chords / np.abs(chords).clip(1e-3), widths_px[points.path])
    usual = median_by(points.crack, contrasts)
    deviation = median_by(points.crack, np.abs(contrasts - usual[points.crack]))
    shortfalls = (
        np.minimum(_FAINT_SHARE * usual, usual - _FAINT_DEVIATIONS * deviation)[points.crack] - contrasts
    )

    stops = np.cumsum(points.counts)
    tips = np.stack([stops - points.counts, stops - 1])
    _, which, sharing = np.unique(places[tips.ravel()], return_inverse=True, return_counts=True)
    free = (sharing[which].reshape(tips.shape) == 1) & (usual[cracks] > _CLEAR_CONTRAST)
    trimmed = tips + free * _tail_points(shortfalls, tips, points.counts) * [[1], [-1]]
    survives = np.bincount(cracks, trimmed[0] < trimmed[1])[cracks] > 0  # no crack may vanish whole
    starts, ends = np.where(survives, trimmed, tips)
    # A faint line that touches the crack nowhere is an entry of its own.
    apart = free.all(axis=0) & (np.bincount(points.path, shortfalls) > 0)
    owners = np.where(apart, len(traces) + np.arange(len(lines)), cracks)

    columns = (starts, ends + 1, cracks, owners, widths_px, _FOLLOWED_SHARE * usual[cracks], free.T)
    return [
        _Path(owner, traces[crack].confidence, places[start:stop], hints_px[start:stop], *rest)
        for start, stop, crack, owner, *rest in zip(*(column.tolist() for column in columns), strict=True)
        if stop - start >= 2
    ]


def _tail_points(shortfalls: Floats, tips: Indices, counts: Indices) -> Indices:
    """At each end of each path, the length of the stretch that falls furthest short in all."""
    inwards = np.arange(_LONGEST_TAIL_POINTS + 1)
    within = inwards < counts[:, None]
    totals = np.cumsum(shortfalls[tips[..., None] + [[[1]], [[-1]]] * inwards * within] * within, axis=2)
    lengths = totals.argmax(axis=2) + 1
    return np.where((totals.max(axis=2) > 0) & (lengths <= _LONGEST_TAIL_POINTS), lengths, 0)


def _taken_cells(paths: list[_Path], shape: tuple[int, ...], ignored: Mask | None) -> NDArray[np.int32]:
    """The number of the path in each cell, counted from 1."""
    taken = np.zeros([-(-side // CELL_PX) for side in shape], np.int32)
    if ignored is not None:
        taken[ignored[::CELL_PX, ::CELL_PX] > 0] = _IGNORED
    places = np.concatenate([path.places for path in paths])
    taken[_cells(places)] = np.repeat(np.arange(len(paths)) + 1, [len(path.places) for path in paths])
    return taken


def _cells(places: Places) -> tuple[Indices, Indices]:
    return places.imag.astype(np.intp) // CELL_PX, places.real.astype(np.intp) // CELL_PX


def _extend(path: _Path, number: int, way: int, grey: Grey, taken: NDArray[np.int32]) -> int:
    """Past its end if `way` is 1, and its start if -1. Returns what it ran into, or 0."""
    places = path.places[::way]
    hooked = 1 + int(path.width_px / 4)  # thinning bends a line's last points towards a corner of the mask
    if len(places) <= hooked + _HEADING_POINTS:
        return 0
    tip = complex(places[-1 - hooked])
    chord = tip - complex(places[max(0, len(places) - 2 - 2 * hooked - _HEADING_POINTS)])
    if not chord:
        return 0
    trail = np.empty(min(_LONGEST_FOLLOW_STEPS, len(places) // 2), np.complex64)
    steps, met = follow(
        grey, taken, number, tip, chord / abs(chord), path.width_px, path.least_contrast, trail
    )
    steps -= met == _IGNORED
    if steps * STEP_PX <= 2 * hooked + 2:
        return 0
    taken[_cells(trail[:steps])] = number
    path.places = np.concatenate([places[:-hooked], trail[:steps]])[::way]
    added_px = np.full(steps, path.width_px, np.float32)
    path.mask_widths_px = np.concatenate([path.mask_widths_px[::way][:-hooked], added_px])[::way]
    return met
