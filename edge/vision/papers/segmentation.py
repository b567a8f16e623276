"""The crack pixels of a tile that was classified as cracked. Neither way ever returns an empty mask."""

import cv2
import numpy as np

from edge.records.arrays import Floats, Grey, Indices, Mask
from edge.vision.papers.preparation import large_parts, region_of_interest, sobel_edges

CLUSTER_COUNTS = (2, 3, 4, 5)

_GREYS = np.arange(256)
_LEAST_AREA_PX = 60
_CLOSING, _OPENING = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)), np.ones((2, 2), np.uint8)
_DARK_DEVIATIONS = 3.5  # median absolute deviations below the median
_LEAST_DARK_SHARE = 0.01
_MOST_ROUNDS = 100


def isolate_by_threshold(tile: Grey) -> Mask:
    """The fusion paper's Algorithm 1, up to its hulls: threshold, close, open, drop small regions."""
    median = np.median(tile)
    # Otsu alone halves the texture of a tile in which the crack is a small part.
    threshold = min(_otsu(tile), median - _DARK_DEVIATIONS * np.median(np.abs(tile - median)))
    dark = (tile <= max(threshold, np.quantile(tile, _LEAST_DARK_SHARE))).astype(np.uint8)
    closed = cv2.morphologyEx(dark, cv2.MORPH_CLOSE, _CLOSING)
    # An even kernel shifts the picture, so the two halves of the opening take opposite anchors.
    opened = cv2.dilate(cv2.erode(closed, _OPENING, anchor=(0, 0)), _OPENING, anchor=(1, 1))
    return large_parts(np.asarray(opened if opened.any() else closed, np.uint8), _LEAST_AREA_PX)


def isolate_by_clusters(tile: Grey) -> Mask:
    """The thermal paper's: the darkest k-means cluster of the greys in the region of interest."""
    region = region_of_interest(sobel_edges(tile)) > 0
    if not region.any():
        region[:] = True
    greys = tile[region]
    dark = tile <= np.flatnonzero(cluster_greys(greys) == 0).max()
    # The middle of a wide crack has no edges, so whatever joins a dark part of the region counts too.
    parts = cv2.connectedComponents(dark.astype(np.uint8))[1]
    return large_parts(np.isin(parts, parts[dark & region]).astype(np.uint8), _LEAST_AREA_PX)


def cluster_greys(greys: Grey) -> Indices:
    """The cluster of each of the 256 levels, darkest first, for the k with the best silhouette."""
    counts = np.bincount(greys.ravel(), minlength=256).astype(float)
    sides = [side for side in (greys[greys <= _otsu(greys)], greys[greys > _otsu(greys)]) if side.size]
    options = [
        _k_means(counts, np.linspace(sides[0].mean(), sides[-1].mean(), count)) for count in CLUSTER_COUNTS
    ]
    return max(options, key=lambda clusters: silhouette(counts, clusters))


def silhouette(counts: Floats, clusters: Indices) -> float:
    """The mean over all pixels. From the histogram it is exact, and costs the same for any number."""
    members = np.eye(clusters.max() + 1)[clusters] * counts[:, None]
    distances, sizes = np.abs(_GREYS[:, None] - _GREYS) @ members, members.sum(axis=0)
    if len(sizes) < 2:
        return -1
    within = distances[_GREYS, clusters] / np.maximum(sizes[clusters] - 1, 1)
    distances[_GREYS, clusters] = np.inf
    between = (distances / sizes).min(axis=1)
    values = (between - within) / np.maximum(between, within) * (sizes[clusters] > 1)
    return float(np.average(values, weights=counts))


def _k_means(counts: Floats, centres: Floats) -> Indices:
    """On a histogram. A centre that loses all its pixels is dropped."""
    for _ in range(_MOST_ROUNDS):
        clusters = np.abs(_GREYS[:, None] - centres).argmin(axis=1)
        sizes, totals = np.bincount(clusters, counts), np.bincount(clusters, counts * _GREYS)
        centres, before = totals[sizes > 0] / sizes[sizes > 0], centres
        if np.array_equal(centres, before):
            break
    return np.asarray(np.abs(_GREYS[:, None] - centres).argmin(axis=1))


def _otsu(greys: Grey) -> float:
    return cv2.threshold(greys, 0, 255, cv2.THRESH_OTSU)[0]
