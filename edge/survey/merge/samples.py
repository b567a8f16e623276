"""A surface's sightings, as closely spaced points on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge.records.arrays import Floats, Indices
from edge.survey.merge.layout import Layout
from edge.survey.merge.views import View
from edge.survey.merge.warp import Warp

SPACING_PX = 4.0
_TRACING_ERROR_PX = 5.0
_USUAL_BLUR_PX, _UNJUDGED_BLUR_PX = 0.8, 4.0


@dataclass(frozen=True)
class Sighting:
    frame: int  # in the layout
    crack: dict[str, Any]


@dataclass(frozen=True)
class Samples:
    """A path's samples are consecutive, and so are a frame's. Lengths are in the surface's pixels."""

    points: Floats
    frame: Indices
    sighting: Indices
    path: Indices
    width_px: Floats
    pixel_px: Floats  # the size of the frame's pixel, across the crack
    blur_px: Floats
    reach_px: Floats  # how far away another view's sample of the same crack may lie
    winding: Floats  # the length that was measured, over that of the stored, simplified path


def sample(layout: Layout, sightings: Sequence[Sighting]) -> Samples:
    """The sightings are in the order of their frames."""
    by_frame: dict[int, list[Floats]] = {}
    owners = []
    for number, sighting in enumerate(sightings):
        paths = _resampled(sighting.crack)
        by_frame.setdefault(sighting.frame, []).extend(paths)
        owners += [(sighting.frame, number, len(path)) for path in paths]
    frame, owner, counts = np.array(owners).T
    placed = [
        _placed(layout.views[index], layout.warps[index], np.concatenate(paths), layout.misfit_px)
        for index, paths in by_frame.items()
    ]
    columns = {key: np.concatenate([part[key] for part in placed]) for key in placed[0]}
    path = np.repeat(np.arange(len(counts)), counts)
    return Samples(frame=frame[path], sighting=owner[path], path=path, **columns)


def blur_px(view: View, warp: Warp, points: Floats) -> Floats:
    """How unsharp a frame's view of these points is, in the surface's pixels."""
    own_px = view.record["tiles"]["blur_sigma_px"] or _UNJUDGED_BLUR_PX
    return np.asarray(np.hypot(own_px, _USUAL_BLUR_PX) * warp.stretch(points) / view.unit_px)


def _resampled(crack: dict[str, Any]) -> list[Floats]:
    """For each path, a row per sample: x and y, the way the path runs, the width and the winding."""
    paths = [np.array(path, float) @ (1, 1j) for path in crack["paths_px"]]
    alongs = [np.cumsum(np.abs(np.diff(path, prepend=path[0]))) for path in paths]
    winding = crack["length_px"] / max(sum(along[-1] for along in alongs), 1e-6)
    widest_at = complex(*crack["max_width_at_px"])
    rows = []
    for path, along, widths_px in zip(paths, alongs, crack["widths_px"], strict=True):
        wanted = np.linspace(0, along[-1], int(along[-1] / SPACING_PX) + 2)
        spots = np.interp(wanted, along, path)
        headings = np.exp(1j * np.angle(np.gradient(spots)))
        # A stub or a junction may be wider than the crack's maximum, which may lie between stored points.
        widths = np.interp(wanted, along, widths_px).clip(max=crack["max_width_px"])
        widths[np.abs(spots - widest_at) < 2 * SPACING_PX] = crack["max_width_px"]
        columns = spots.real, spots.imag, headings.real, headings.imag, widths, np.full(len(spots), winding)
        rows.append(np.column_stack(columns))
    return rows


def _placed(view: View, warp: Warp, rows: Floats, misfit_px: float) -> dict[str, Floats]:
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
        "reach_px": _TRACING_ERROR_PX * np.maximum(pixel_px, 1) + width_px / 2 + 2 * misfit_px,
        "winding": rows[:, 5],
    }
