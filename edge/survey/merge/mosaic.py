"""A surface's pictures, blended into one."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge.pictures.jpeg import encode_jpeg
from edge.records.arrays import Floats
from edge.records.tiles import IGNORED, TILE_PX
from edge.survey.merge.layout import Layout
from edge.survey.merge.maps import frame_on_map
from edge.survey.merge.network import Track
from edge.survey.merge.views import Look, judged

MOST_PIXELS, LONGEST_SIDE_PX = 16_000_000, 16_000
_MID_GREY, _OUTSIDE = 140, 235


def blend(layout: Layout, looks: Sequence[Look], track: Track) -> bytes:
    """A JPEG. Each spot comes mostly from the sharp, close frame that has it nearest its middle."""
    extent = layout.extent_px
    detail = np.median([look.size_px.max() / look.view.size_px.max() for look in looks])
    zoom = min(detail, (MOST_PIXELS / extent.prod()) ** 0.5, LONGEST_SIDE_PX / extent.max())
    total, weights = np.zeros((2, *np.ceil(extent[::-1] * zoom).astype(int)), np.float32)
    for look, warp in zip(track(looks, "Blending"), layout.warps, strict=True):
        view = look.view
        window, points = frame_on_map(view, warp, zoom, total.shape)
        x, y = (points[..., axis] / float(view.half[axis]) for axis in (0, 1))
        pixel_px = float(warp.stretch(np.zeros((1, 2)))[0]) / view.unit_px
        size = np.maximum(np.minimum(look.size_px, view.size_px * pixel_px * zoom), 2).astype(int)
        grey = cv2.resize(look.grey(), size.tolist(), interpolation=cv2.INTER_AREA)
        grey = grey * np.clip(_MID_GREY / (grey.mean() + 1), 0.4, 2.5)  # evens out exposure
        worth = np.select([view.marks == IGNORED, judged(view.marks)], [1e-8, 1], 1e-4) / pixel_px**6
        inward = np.maximum(1 - x * x, 0) * np.maximum(1 - y * y, 0)
        weight = (cv2.pow(inward, 6) + 1e-9 * inward) * _look_up(worth, view.size_px / TILE_PX, x, y)
        total[window] += _look_up(grey, size, x, y) * weight
        weights[window] += weight
    mosaic = np.divide(total, weights, out=np.full_like(total, _OUTSIDE), where=weights > 0)
    return encode_jpeg(np.asarray(cv2.convertScaleAbs(mosaic), np.uint8), 85)


def _look_up(values: Floats, size: Floats, x: Floats, y: Floats) -> Floats:
    """From -1 to 1, x and y span that many columns and rows."""
    columns, rows = ((share + 1) * float(side / 2) - 0.5 for share, side in zip((x, y), size, strict=True))
    found = cv2.remap(values.astype(np.float32), columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return np.asarray(found, np.float32)
