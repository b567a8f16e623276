"""How much of a frame its cracks take up."""

import cv2
import numpy as np

from edge.records.arrays import Mask
from edge.vision.contrast import cell_grid_shape
from edge.vision.detection import Detection

_LARGEST_EXACT_PX = 1400  # in a larger picture, hulls are drawn cell by cell


def crack_share(mask: Mask) -> float:
    return cv2.countNonZero(mask) / mask.size


def hull_share(detection: Detection, mask: Mask) -> float:
    """The fusion paper's measure: the share inside the convex hulls of the cracks."""
    grid = mask
    if max(mask.shape) > _LARGEST_EXACT_PX:
        grid = np.zeros(cell_grid_shape(mask.shape), np.uint8)
        grid[detection.rows, detection.columns] = 1
    hulls = np.zeros_like(grid)
    for outline in cv2.findContours(grid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(hulls, cv2.convexHull(outline), (1,))
    return crack_share(hulls)
