"""Describes each candidate crack for the head."""

import numpy as np
from scipy.sparse import csr_array

from edge.records.arrays import Floats
from edge.vision.candidates import Candidates, largest, means, on_main_axis
from edge.vision.response import NEAR_CODE, SURE_CODE

# Each trait, with the only way in which it may move the odds of a crack (0: either way).
TRAITS = {
    "span": 1,
    "evidence": 1,
    "mean_peak": 1,
    "top_peak": 1,
    "sure_share": 1,
    "wander": 1,
    "elongation": 0,
    "fill": 0,
    "brokenness": 0,
    "contrast": 0,
    "border_share": 0,
}
_BORDER_CELLS = 3


def describe(candidates: Candidates) -> Floats:
    """A row for each candidate: TRAITS, then the network's mean features along it."""
    cells, owners = candidates.cells, candidates.owners
    counts = np.bincount(owners)
    codes = np.ascontiguousarray(cells.codes.T)  # sums over a short last axis are slow
    peaks, faint = codes.max(axis=0), codes > NEAR_CODE
    along, across = on_main_axis(cells, owners)
    rows, columns = candidates.grid_shape
    to_border = np.minimum.reduce(
        [cells.rows, cells.columns, rows - 1 - cells.rows, columns - 1 - cells.columns]
    )
    mean_peak, sure_share, fill, contrast, along_variance, across_variance, border_share, per_fragment = (
        means(
            owners,
            peaks,
            peaks > SURE_CODE,
            faint.sum(axis=0),
            (cells.contrast.T * faint).sum(axis=0),
            along**2,
            across**2,
            to_border < _BORDER_CELLS,
            1 / np.bincount(candidates.fragments)[candidates.fragments],
        )
    )
    traits = {
        "span": largest(owners, along) + largest(owners, -along),
        "evidence": np.bincount(owners, peaks - NEAR_CODE),
        "mean_peak": mean_peak,
        "top_peak": largest(owners, peaks),
        "sure_share": sure_share,
        "wander": np.sqrt(across_variance),  # a seam keeps to its axis over any length; a crack does not
        "elongation": np.sqrt(along_variance / (across_variance + 0.1)),
        "fill": fill,
        "brokenness": per_fragment,
        "contrast": contrast / fill,
        "border_share": border_share,
    }
    members = ((1 / counts[owners]).astype(np.float32), (owners, np.arange(len(owners))))
    features = csr_array(members, shape=(len(counts), len(owners))) @ cells.features
    return np.column_stack([*(traits[name] for name in TRAITS), features]).astype(np.float32)
