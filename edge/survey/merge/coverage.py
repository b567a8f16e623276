"""How much of a surface was judged, and the holes that must be retaken."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from edge.records.tiles import IGNORED, TILE_PX
from edge.survey.merge.layout import Layout
from edge.survey.merge.maps import frame_on_map
from edge.survey.merge.views import judged

UNJUDGED, NOT_PHOTOGRAPHED = "unjudged", "not photographed"
_FINEST_CELL_PX, _MOST_CELLS = TILE_PX // 8, 20_000_000
_SLIVER_CELLS = 8  # as is left between two frames' grids of tiles

Flags = NDArray[np.bool_]


def coverage(layout: Layout) -> tuple[float, float, list[dict[str, Any]]]:
    """The surface's area and the part that was judged, in square pixels, and the holes that make the rest."""
    cell_px = max(_FINEST_CELL_PX, int((layout.extent_px.prod() / _MOST_CELLS) ** 0.5))
    shape = tuple(np.ceil(layout.extent_px[::-1] / cell_px).astype(int))
    seen, photographed, missed = np.zeros((3, *shape), bool)
    for view, warp in zip(layout.views, layout.warps, strict=True):
        window, points = frame_on_map(view, warp, 1 / cell_px, shape)
        inside = view.holds(points)
        marks = view.marks_at(points.reshape(-1, 2)).reshape(inside.shape)
        seen[window] |= inside & judged(marks)
        photographed[window] |= inside & (marks != IGNORED)
    if len(layout.views) > 1:
        missed = _gaps(photographed, int(np.median([view.size_px.max() for view in layout.views]) / cell_px))
    holes = [*_holes(photographed & ~seen, UNJUDGED, cell_px), *_holes(missed, NOT_PHOTOGRAPHED, cell_px)]
    centres = layout.outlines.mean(axis=1)
    for hole in holes:
        hole["frame_id"] = layout.views[np.hypot(*(centres - hole["centre_px"]).T).argmin()].record["frame"]
    holes.sort(key=lambda hole: -hole["area_px"])
    return float((photographed | missed).sum() * cell_px**2), float(seen.sum() * cell_px**2), holes


def _gaps(photographed: Flags, frame_cells: int) -> Flags:
    """What the frames surround, and bays in their outline that are deeper than its usual raggedness."""
    span, ragged = frame_cells | 1, frame_cells // 3 | 1
    padded = np.pad(photographed, span)
    spanned = ndimage.binary_fill_holes(ndimage.minimum_filter(ndimage.maximum_filter(padded, span), span))
    deep = (ndimage.minimum_filter(spanned, ragged) | ndimage.binary_fill_holes(padded)) & ~padded
    gaps = ndimage.binary_propagation(deep, mask=spanned & ~padded & ndimage.maximum_filter(deep, ragged))
    return np.asarray(gaps[span:-span, span:-span])


def _holes(hole: Flags, reason: str, cell_px: int) -> Iterator[dict[str, Any]]:
    labels = ndimage.label(hole, np.ones((3, 3)))[0]
    for label, window in enumerate(ndimage.find_objects(labels), 1):
        own = labels[window] == label
        if own.sum() < _SLIVER_CELLS:
            continue
        corner = np.array([window[1].start, window[0].start])
        # Enlarged, so that the outline runs round the cells and not through them.
        enlarged = own.repeat(4, axis=0).repeat(4, axis=1).astype(np.uint8)
        outline = cv2.findContours(enlarged, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
        depths = ndimage.distance_transform_edt(np.pad(own, 1))[1:-1, 1:-1]
        deep = np.argwhere(depths > depths.max() / 2)[:, ::-1]
        middle = deep[np.hypot(*(deep - deep.mean(axis=0)).T).argmin()]  # inside even a ring
        yield {
            "reason": reason,
            "outline_px": (
                ((cv2.approxPolyDP(outline, 3, True)[:, 0] + 0.5) / 4 + corner) * cell_px
            ).tolist(),
            "centre_px": ((corner + middle + 0.5) * cell_px).tolist(),
            "area_px": int(own.sum()) * cell_px**2,
        }
