"""Where a frame falls on a reduced map of its surface."""

import cv2
import numpy as np

from edge.records.arrays import Floats
from edge.survey.merge.views import View
from edge.survey.merge.warp import Warp, grid

_MAP_STEP = 16  # a warp is smooth, so it is worked out only every so many pixels


def frame_on_map(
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
