"""Which pixels of an accepted crack lie within its edges."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Grey, Indices
from edge.vision.response import NEAR_CODE

# The network's logits also hold its doubt that this is a crack at all, which the head has since settled.
# So the edge lies at this share of the way up to the logit of the crack's middle, but above mere whiskers.
_EDGE_SHARE, _LEAST_RISE = 0.5, 36
_EDGE_CODES = (NEAR_CODE + np.maximum(_EDGE_SHARE * (np.arange(256) - NEAR_CODE), _LEAST_RISE)).astype(
    np.uint8
)
_AROUND = np.ones((3, 3), np.uint8)


def pixels_inside(
    rows: Indices, columns: Indices, codes: Grey, grid_shape: tuple[int, int]
) -> NDArray[np.bool_]:
    """Cells × 16."""
    by_pixel = np.ascontiguousarray(codes.T)  # extremes over a short last axis are slow
    highest, lowest = np.zeros((2, *grid_shape), np.uint8)
    highest[rows, columns], lowest[rows, columns] = by_pixel.max(axis=0), by_pixel.min(axis=0)
    edge_codes = _EDGE_CODES[np.asarray(cv2.dilate(highest, _AROUND), np.uint8)[rows, columns]]
    amid_near_pixels = cv2.erode(lowest, _AROUND)[rows, columns] > NEAR_CODE  # and so it can only be inside
    return np.asarray(codes > np.where(amid_near_pixels, NEAR_CODE, edge_codes)[:, None])
