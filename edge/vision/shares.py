"""How much of a frame its cracks take up."""

import cv2
import numpy as np

from edge.records.arrays import Mask
from edge.vision.contrast import halved, mirrored_to

_HULL_GRID = 1400  # hulls are drawn on a grid with at most this many squares along a side


def crack_share(mask: Mask) -> float:
    return cv2.countNonZero(mask) / mask.size


def hull_share(mask: Mask) -> float:
    """The fusion paper's measure: the share inside the convex hulls of the cracks."""
    while max(mask.shape) > _HULL_GRID:
        mask = halved(mirrored_to(2, mask))
    hulls = np.zeros_like(mask)
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(hulls, cv2.convexHull(outline), (1,))
    return crack_share(hulls)
