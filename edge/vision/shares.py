"""How much of a frame its cracks take up."""

import cv2
import numpy as np

from edge.records.arrays import Mask
from edge.vision.detection import Detection

_HULL_GRID = 1400  # hulls are drawn on a grid with at most this many squares along a side


def crack_share(mask: Mask) -> float:
    return cv2.countNonZero(mask) / mask.size


def hull_share(detection: Detection) -> float:
    """The fusion paper's measure: the share inside the convex hulls of the cracks."""
    step_px = -(-max(detection.shape) // _HULL_GRID)
    grid = np.zeros([-(-side_px // step_px) for side_px in detection.shape], np.uint8)
    grid[detection.y_px // step_px, detection.x_px // step_px] = 1
    for outline in cv2.findContours(grid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(grid, cv2.convexHull(outline), (1,))
    return float(np.count_nonzero(grid) / grid.size)
