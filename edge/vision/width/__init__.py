"""Measure traced cracks from the brightness profiles across them, all of a frame's at once."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Grey, Indices
from edge.records.crack import Crack, Millimetres, Trace, is_unresolved
from edge.records.scale import Scale
from edge.vision.groups import argquantile_by, median_by, sum_by
from edge.vision.width.sections import Sections, measure_sections
from edge.vision.width.shape import corners, describe_directions
from edge.vision.width.stations import Stations, place_stations

# The maximum is the widest that a crack stays for about three strides, so no pit or junction can set it.
SUSTAINED_PLOT_PX = 8
# A hole or a row of pits can be longer than that, but the crack on either side is much narrower.
BULGE_RATIO, BULGE_PX = 1.4, 0.3
CHANCE_PEAK = 0.8  # of the median difference between widths a stride apart
# What the fit cannot see: uneven edges, the camera's tone curve and sharpening.
UNMODELLED_SHARE, UNMODELLED_PX = 0.08, 0.15


def measure_cracks(grey: Grey, traces: Sequence[Trace], scale: Scale | None) -> tuple[Crack, ...]:
    """One crack for each trace, in order."""
    if not traces:
        return ()
    stations, points_px, mask_widths_px = place_stations(traces)
    sections = measure_sections(grey, stations, points_px, mask_widths_px)
    points_px = sections.points_px

    strides = np.ceil(np.maximum(SUSTAINED_PLOT_PX, 0.6 * mask_widths_px) / stations.spacing_px).astype(
        np.intp
    )
    widths_px = _steady_widths(stations, sections.widths_px, strides)
    long_enough = stations.last - stations.first >= 5 * strides
    sustained = long_enough & ~_bulges(stations, sections.widths_px, widths_px, mask_widths_px)
    typical, widest = _typical_and_widest(stations, widths_px, sustained)
    uncertainties_px = np.hypot(widths_px * np.hypot(sections.uncertainties, UNMODELLED_SHARE), UNMODELLED_PX)

    surface = scale.to_mm(points_px).astype(np.float32) if scale else points_px
    orientations_deg, patterns = describe_directions(stations, surface)
    kept = corners(stations, points_px)
    columns: dict[str, Sequence[Any]] = {
        "paths_px": _by_path(stations, kept, _rounded(points_px[kept], 1)),
        "widths_px": _by_path(stations, kept, _rounded(widths_px[kept], 2)),
        "confidence": [round(float(trace.confidence), 3) for trace in traces],
        "length_px": _rounded(_lengths(stations, points_px), 1),
        "width_px": _rounded(widths_px[typical], 2),
        "max_width_px": _rounded(widths_px[widest], 2),
        "max_width_at_px": _rounded(points_px[widest], 1),
        "width_uncertainty_px": _rounded(uncertainties_px[typical], 2),
        "orientation_deg": orientations_deg.tolist(),
        "pattern": patterns,
        "light_filled": sections.light[typical].tolist(),
        "mm": _millimetres(scale, stations, sections, surface, widths_px, uncertainties_px, sustained)
        if scale
        else [None] * len(traces),
    }
    return tuple(Crack(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True))


def _steady_widths(stations: Stations, widths: Floats, strides: Indices) -> Floats:
    """Without pits and junctions, and without the peaks that the surface's texture alone would give."""
    steady = stations.running_median(widths, taps=7, stride=strides)
    jitter = np.abs(widths - widths[stations.neighbour(strides)])
    chance, usual = (median_by(stations.crack, v)[stations.crack] for v in (jitter, steady))
    return np.clip(steady - CHANCE_PEAK * chance, np.minimum(steady, usual), None)


def _bulges(
    stations: Stations, raw_px: Floats, steady_px: Floats, mask_widths_px: Floats
) -> NDArray[np.bool_]:
    """Where the crack is far wider than it stays for five times that width."""
    strides_px = np.maximum(np.maximum(steady_px, mask_widths_px), SUSTAINED_PLOT_PX)
    strides = np.rint(strides_px / stations.spacing_px).astype(np.intp)
    kept_up_px = stations.ranked(stations.running_median(raw_px, taps=3), 7, strides)[:, 1]
    return np.asarray(steady_px > BULGE_RATIO * kept_up_px + BULGE_PX)


def _typical_and_widest(
    stations: Stations, widths: Floats, sustained: NDArray[np.bool_]
) -> tuple[Indices, Indices]:
    """Those two stations of each crack. A stub too short to outvote a pit is never the widest."""
    typical = argquantile_by(stations.crack, widths, 0.5)
    eligible = sustained.copy()
    eligible[typical] = True
    return typical, argquantile_by(stations.crack, widths * eligible, 1.0)


def _lengths(stations: Stations, points: Floats) -> Floats:
    return sum_by(stations.crack, np.hypot(*stations.steps(points).T))


def _millimetres(
    scale: Scale,
    stations: Stations,
    sections: Sections,
    points_mm: Floats,
    widths_px: Floats,
    uncertainties_px: Floats,
    sustained: NDArray[np.bool_],
) -> list[Millimetres]:
    # In an oblique view, what is square to the crack in the picture is not square to it on the surface.
    points_px, normals = sections.points_px.astype(np.float64), sections.normals
    origin, across, along = (
        scale.to_mm(points_px + step) for step in (0, normals, normals[:, ::-1] * (1, -1))
    )
    (ax, ay), (bx, by) = (across - origin).T, (along - origin).T
    mm_per_px = np.abs(ax * by - ay * bx) / np.hypot(bx, by)

    widths = widths_px * mm_per_px
    typical, widest = _typical_and_widest(stations, widths, sustained)
    own = uncertainties_px * mm_per_px
    uncertainties = np.hypot(own, widths * scale.uncertainty_at(points_px))
    unresolved = is_unresolved(widths_px, own)
    sizes = np.column_stack([widths[typical], widths[widest], uncertainties[typical], uncertainties[widest]])
    rows = _rounded(_lengths(stations, points_mm), 1), _rounded(sizes, 3), (~unresolved[widest]).tolist()
    return [
        Millimetres(length, width, max_width, uncertainty, max_uncertainty, resolved)
        for length, (width, max_width, uncertainty, max_uncertainty), resolved in zip(*rows, strict=True)
    ]


def _rounded(values: NDArray[Any], digits: int) -> list[Any]:
    return list(values.astype(np.float64).round(digits).tolist())


def _by_path(stations: Stations, kept: NDArray[np.bool_], values: list[Any]) -> list[list[list[Any]]]:
    """The kept stations' values, nested by crack and then by path."""
    return _split(_split(values, stations.path[kept]), stations.path_cracks)


def _split(values: list[Any], groups: Indices) -> list[list[Any]]:
    return [values[start:end] for start, end in pairwise([0, *np.cumsum(np.bincount(groups)).tolist()])]
