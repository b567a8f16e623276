"""A surface's sightings, as closely spaced points on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge.records.arrays import Floats, Indices
from edge.survey.merge.layout import Layout
from edge.survey.merge.views import View, unpacked
from edge.survey.merge.warp import Warp

_FINEST_SPACING_PX, _COARSEST_SPACING_PX, _SAMPLES_WANTED = 4, 32, 2_000_000
_TRACING_ERROR_PX = 3.0
_USUAL_BLUR_PX, _UNJUDGED_BLUR_PX = 0.8, 4.0


@dataclass(frozen=True)
class Sighting:
    frame: int  # in the layout
    crack: dict[str, Any]


@dataclass(frozen=True)
class Samples:
    """A path's samples are consecutive, and so are a frame's. Lengths are in the surface's pixels."""

    spacing_px: float
    points: Floats
    frame: Indices
    sighting: Indices
    path: Indices
    width_px: Floats
    pixel_px: Floats  # the size of the frame's pixel, across the crack
    blur_px: Floats
    reach_px: Floats  # how far away another view's sample of the same crack may lie
    winding: Floats  # the length that was measured, over that of the line through the samples


def sample(layout: Layout, sightings: Sequence[Sighting]) -> Samples:
    """The sightings are in the order of their frames."""
    total_px = sum(sighting.crack["length_px"] for sighting in sightings)
    spacing_px = min(max(total_px / _SAMPLES_WANTED, _FINEST_SPACING_PX), _COARSEST_SPACING_PX)
    slack_px = spacing_px / 2 + 2 * layout.misfit_px
    by_frame: dict[int, list[Floats]] = {}
    owners = []
    for number, sighting in enumerate(sightings):
        paths = _resampled(unpacked(sighting.crack), spacing_px)
        by_frame.setdefault(sighting.frame, []).extend(paths)
        owners += [(sighting.frame, number, len(path)) for path in paths]
    frame, owner, counts = np.array(owners).T
    placed = [
        _placed(layout.views[index], layout.warps[index], np.concatenate(paths), slack_px)
        for index, paths in by_frame.items()
    ]
    columns = {key: np.concatenate([part[key] for part in placed]) for key in placed[0]}
    path = np.repeat(np.arange(len(counts)), counts)
    return Samples(spacing_px, frame=frame[path], sighting=owner[path], path=path, **columns)


def blur_px(view: View, warp: Warp, points: Floats) -> Floats:
    """How unsharp a frame's view of these points is, in the surface's pixels."""
    own_px = view.record["tiles"]["blur_sigma_px"] or _UNJUDGED_BLUR_PX
    return np.asarray(np.hypot(own_px, _USUAL_BLUR_PX) * warp.stretch(points) / view.unit_px)


def _resampled(crack: dict[str, Any], spacing_px: float) -> list[Floats]:
    """For each path, a row per sample: x and y, the way the path runs, the width and the winding."""
    widest_at, widest_px = complex(*crack["max_width_at_px"]), crack["max_width_px"]
    paths, length_px = [], 1e-6
    for corners, widths_px in zip(crack["paths_px"], crack["widths_px"], strict=True):
        path = np.array(corners, float) @ (1, 1j)
        along = np.cumsum(np.abs(np.diff(path, prepend=path[0])))
        wanted = np.linspace(0, along[-1], int(along[-1] / spacing_px) + 2)
        spots = np.interp(wanted, along, path)
        headings = np.exp(1j * np.angle(np.gradient(spots)))
        # A stub or a junction may be wider than the crack's maximum, which may lie between stored points.
        widths = np.interp(wanted, along, widths_px).clip(max=widest_px)
        widths[np.abs(spots - widest_at) < 2 * spacing_px] = widest_px
        paths.append(np.column_stack([spots.real, spots.imag, headings.real, headings.imag, widths, widths]))
        length_px += np.abs(np.diff(spots)).sum()
    for rows in paths:
        rows[:, 5] = crack["length_px"] / length_px
    return paths


def _placed(view: View, warp: Warp, rows: Floats, slack_px: float) -> dict[str, Floats]:
    points = view.to_units(rows[:, :2])
    placed = warp(points)
    along_px = np.hypot(*(warp(points + rows[:, 2:4] / view.unit_px) - placed).T)
    pixel_px = (warp.stretch(points) / view.unit_px) ** 2 / along_px
    width_px = rows[:, 4] * pixel_px
    return {
        "points": placed,
        "width_px": width_px,
        "pixel_px": pixel_px,
        "blur_px": blur_px(view, warp, points),
        "reach_px": _TRACING_ERROR_PX * np.maximum(pixel_px, 1) + width_px / 2 + slack_px,
        "winding": rows[:, 5],
    }
