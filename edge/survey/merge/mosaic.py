"""A surface's pictures blended into one, and the holes in what they cover."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from edge.pictures.jpeg import encode_jpeg
from edge.records.arrays import Floats, Grey
from edge.records.tiles import CLEAR, CRACKED, IGNORED, TILE_PX
from edge.survey.merge.layout import Layout
from edge.survey.merge.views import Look, View
from edge.survey.merge.warp import Warp, grid

MOST_PIXELS, LONGEST_SIDE_PX = 16_000_000, 16_000
UNJUDGED, NOT_PHOTOGRAPHED = "unjudged", "not photographed"
_CELL_PX = TILE_PX // 8  # of the map of coverage
_MAP_STEP = 16
_OUTSIDE = 235  # grey level


def extent_px(layout: Layout) -> Floats:
    return np.asarray(np.ceil(layout.outlines().max(axis=(0, 1))))


def blend(layout: Layout, looks: Iterable[Look]) -> bytes:
    """A JPEG. Each spot comes mostly from the sharp, close frame that has it nearest its middle."""
    extent = extent_px(layout)
    looks = list(looks)
    detail = np.median([look.size_px.max() / look.view.size_px.max() for look in looks])
    zoom = min(detail, (MOST_PIXELS / extent.prod()) ** 0.5, LONGEST_SIDE_PX / extent.max())
    total, weights = np.zeros((2, *np.ceil(extent[::-1] * zoom).astype(int)), np.float32)
    for look, warp in zip(looks, layout.warps, strict=True):
        view = look.view
        window, points = _window(view, warp, zoom, total.shape)
        pixel_px = float(warp.stretch(np.zeros((1, 2)))[0]) / view.unit_px
        size = np.maximum(np.minimum(look.size_px, view.size_px * pixel_px * zoom), 2).astype(int)
        grey = cv2.resize(look.grey(), size.tolist(), interpolation=cv2.INTER_AREA).astype(np.float32)
        grey *= np.clip(140 / (grey.mean() + 1), 0.4, 2.5)  # evens out exposure
        shares = points / view.half.astype(np.float32)
        spots = ((shares + 1) * (size / 2) - 0.5).astype(np.float32)
        seen = cv2.remap(
            grey, spots[..., 0], spots[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        inward = np.maximum(1 - shares**2, 0).prod(axis=2)
        worth = np.select([view.marks == IGNORED, _judged(view.marks)], [1e-8, 1], 1e-4) / pixel_px**6
        weight = (inward**6 + 1e-9 * inward) * _look_up(worth.astype(np.float32), view, points)
        total[window] += seen * weight
        weights[window] += weight
    mosaic = np.divide(total, weights, out=np.full_like(total, _OUTSIDE), where=weights > 0)
    return encode_jpeg(np.asarray(cv2.convertScaleAbs(mosaic), np.uint8), 85)


def coverage(layout: Layout) -> tuple[float, float, list[dict[str, Any]]]:
    """The surface's area and the part that was judged, in square pixels, and the holes that make the rest."""
    shape = tuple(np.ceil(extent_px(layout)[::-1] / _CELL_PX).astype(int))
    judged, photographed, ignored = np.zeros((3, *shape), bool)
    for view, warp in zip(layout.views, layout.warps, strict=True):
        window, points = _window(view, warp, 1 / _CELL_PX, shape)
        inside = view.holds(points)
        marks = view.marks_at(points.reshape(-1, 2)).reshape(inside.shape)
        judged[window] |= inside & _judged(marks)
        photographed[window] |= inside & (marks != IGNORED)
        ignored[window] |= inside & (marks == IGNORED)
    missed = _gaps(photographed, layout.views) if len(layout.views) > 1 else np.zeros(shape, bool)
    holes = [*_outlines(photographed & ~judged, UNJUDGED), *_outlines(missed, NOT_PHOTOGRAPHED)]
    centres = layout.outlines().mean(axis=1)
    for hole in holes:
        hole["frame_id"] = layout.views[np.hypot(*(centres - hole["centre_px"]).T).argmin()].record["frame"]
    holes.sort(key=lambda hole: -hole["area_px"])
    return float((photographed | missed).sum() * _CELL_PX**2), float(judged.sum() * _CELL_PX**2), holes


def _judged(marks: NDArray[np.str_]) -> NDArray[np.bool_]:
    return np.isin(marks, (CLEAR, CRACKED))


def _window(
    view: View, warp: Warp, zoom: float, shape: tuple[int, ...]
) -> tuple[tuple[slice, slice], Floats]:
    """The part of a map of the surface that a frame covers, and the frame's point under each pixel of it."""
    corners = warp(view.spread(9)) * zoom
    low = np.clip(corners.min(axis=0), 0, np.array(shape[::-1]) - 1).astype(int)
    high = np.clip(np.ceil(corners.max(axis=0)), low + 1, shape[::-1]).astype(int)
    step = max(1, min(_MAP_STEP, int((high - low).min()) // 32))
    axes = [
        start + (np.arange(-1, (stop - start) // step + 2) + 0.5) * step
        for start, stop in zip(low, high, strict=True)
    ]
    coarse = warp.inverse(grid(*axes) / zoom).reshape(len(axes[1]), -1, 2).astype(np.float32)
    columns, rows = high - low
    points = cv2.resize(coarse, None, fx=step, fy=step)[step : step + rows, step : step + columns]
    return (slice(low[1], high[1]), slice(low[0], high[0])), np.asarray(points, np.float32)


def _look_up(by_tile: Floats, view: View, points: Floats) -> Floats:
    tiles = (view.to_px(points) / TILE_PX - 0.5).astype(np.float32)
    found = cv2.remap(
        by_tile, tiles[..., 0], tiles[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(found, np.float32)


def _gaps(photographed: NDArray[np.bool_], views: Sequence[View]) -> NDArray[np.bool_]:
    """What the frames surround, and bays in their outline that are deeper than its usual raggedness."""
    frame = int(np.median([view.size_px.max() for view in views]) / _CELL_PX) | 1
    padded = np.pad(photographed, frame)
    spanned = ndimage.minimum_filter(ndimage.maximum_filter(padded, frame), frame)
    enclosed = ndimage.binary_fill_holes(spanned)
    deep = ndimage.minimum_filter(enclosed, frame // 3 | 1) | ndimage.binary_fill_holes(padded)
    gaps = ndimage.binary_propagation(
        deep & ~padded, mask=enclosed & ~padded & ndimage.maximum_filter(deep & ~padded, frame // 3 | 1)
    )
    return np.asarray(gaps[frame:-frame, frame:-frame])


def _outlines(hole: NDArray[np.bool_], reason: str) -> Iterator[dict[str, Any]]:
    labels: Grey = ndimage.label(hole, np.ones((3, 3)))[0]
    for label, window in enumerate(ndimage.find_objects(labels), 1):
        own = labels[window] == label
        if own.sum() < 8:  # a sliver between two frames' grids of tiles
            continue
        corner = np.array([window[1].start, window[0].start])
        # Enlarged, so that the outline runs round the cells and not through them.
        enlarged = own.repeat(4, axis=0).repeat(4, axis=1).astype(np.uint8)
        outline = cv2.findContours(enlarged, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
        deepest = np.unravel_index(
            ndimage.distance_transform_edt(np.pad(own, 1)).argmax(), np.add(own.shape, 2)
        )
        yield {
            "reason": reason,
            "outline_px": (
                ((cv2.approxPolyDP(outline, 3, True)[:, 0] + 0.5) / 4 + corner) * _CELL_PX
            ).tolist(),
            "centre_px": ((corner + deepest[::-1] - 0.5) * _CELL_PX).tolist(),
            "area_px": int(own.sum()) * _CELL_PX**2,
        }
