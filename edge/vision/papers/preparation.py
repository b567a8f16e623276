"""What is done to a tile before its features are taken."""

import cv2
import numpy as np

from edge.records.arrays import Grey, Mask
from edge.records.tiles import TILE_PX

_MEDIAN_PX = 3  # the paper names no size, and a larger one erases thin cracks
_REGION_SIGMA_PX = 4  # joins the two edges of a crack
_LEAST_REGION_SHARE = 0.25  # of the largest region


def at_tile_size(tile: Grey) -> Grey:
    """Only a picture smaller than a tile changes."""
    return np.asarray(cv2.resize(tile, (TILE_PX, TILE_PX)), np.uint8)


def unchanged(tile: Grey) -> Grey:
    return tile


def median_filtered(tile: Grey) -> Grey:
    return np.asarray(cv2.medianBlur(tile, _MEDIAN_PX), np.uint8)


def sobel_edges(tile: Grey) -> Grey:
    """A step between two grey levels comes out at twice its height."""
    across, down = cv2.Sobel(tile, cv2.CV_32F, 1, 0), cv2.Sobel(tile, cv2.CV_32F, 0, 1)
    return np.asarray(cv2.convertScaleAbs(cv2.magnitude(across, down), alpha=0.5), np.uint8)


def region_of_interest(edges: Grey) -> Mask:
    """The large regions where edges are densest. A sound tile has some too, so they give no label away."""
    density = cv2.GaussianBlur(edges, (0, 0), _REGION_SIGMA_PX)
    dense = np.asarray(cv2.threshold(density, 0, 255, cv2.THRESH_OTSU)[1], np.uint8)
    return large_parts(dense, share_of_largest=_LEAST_REGION_SHARE)


def large_parts(binary: Grey, area_px: float = np.inf, share_of_largest: float = 1) -> Mask:
    """The connected parts that reach either size, so the largest always stays."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats(binary)
    areas_px = stats[1:, cv2.CC_STAT_AREA]
    kept = np.append(False, areas_px >= min(area_px, share_of_largest * areas_px.max(initial=0)))
    return np.asarray(kept[np.asarray(parts, np.int32)] * np.uint8(255))


def edges_of_interest(tile: Grey) -> Grey:
    edges = sobel_edges(tile)
    return edges & region_of_interest(edges)
