"""Describes each candidate crack for the head."""

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Grey, Indices
from edge.vision.candidates import Candidates, Values, largest, means, on_main_axis
from edge.vision.compiled import loop
from edge.vision.contrast import CELL_PX
from edge.vision.response import NEAR_CODE, SURE_CODE

# Each trait, with the only way in which it may move the odds of a crack (0: either way).
TRAITS = {
    "span": 1,
    "evidence": 1,
    "mean_peak": 1,
    "top_peak": 1,
    "sure_share": 1,
    "wander": 1,
    "wiggle": 0,
    "elongation": 0,
    "fill": 0,
    "brokenness": 0,
    "contrast": 0,
    "border_share": 0,
    "opinion": 1,  # the verifier's, or NaN where it was not asked
}
OPINION = list(TRAITS).index("opinion")
_BORDER_CELLS = 3
_STRETCH_CELLS = 3
_WITHIN_CELL = np.array(np.divmod(np.arange(CELL_PX**2), CELL_PX), np.float32) / CELL_PX


def describe(candidates: Candidates) -> Floats:
    """A row for each candidate: TRAITS, then the network's mean features along it."""
    cells, owners = candidates.cells, candidates.owners
    counts = np.bincount(owners)
    codes = np.ascontiguousarray(cells.codes.T)  # sums over a short last axis are slow
    peaks, faint = codes.max(axis=0), codes > NEAR_CODE
    along, across = on_main_axis(cells.columns, cells.rows, owners)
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
        "wiggle": _wiggle(candidates, faint),
        "elongation": np.sqrt(along_variance / (across_variance + 0.1)),
        "fill": fill,
        "brokenness": per_fragment,
        "contrast": contrast / fill,
        "border_share": border_share,
        "opinion": np.full(len(counts), np.nan),
    }
    features = _sums(owners, cells.features, len(counts)) / counts[:, None]
    return np.column_stack([*(traits[name] for name in TRAITS), features]).astype(np.float32)


@loop("i8[:, ::1](intp[::1], u1[:, ::1], intp)")
def _sums(owners: Indices, features: Grey, count: int) -> NDArray[np.int64]:
    sums = np.zeros((count, features.shape[1]), np.int64)
    for cell, owner in enumerate(owners):
        for channel in range(features.shape[1]):
            sums[owner, channel] += features[cell, channel]
    return sums


def _wiggle(candidates: Candidates, faint: NDArray[np.bool_]) -> Values:
    """How much the line's bend changes from stretch to stretch. A scratch or a cable bends evenly.

    NaN for a candidate too short to tell.
    """
    cells, fragments, pixels = candidates.cells, candidates.fragments, faint.sum(axis=0)
    down, right = np.einsum("ap,pc->ac", _WITHIN_CELL, faint.astype(np.float32)) / pixels
    along, across = on_main_axis(cells.columns + right, cells.rows + down, fragments)
    steps = ((along + largest(fragments, -along)[fragments]) // _STRETCH_CELLS).astype(np.intp)
    counts = largest(fragments, steps).astype(np.intp) + 2  # with an empty stretch between fragments
    stretches = (np.cumsum(counts) - counts)[fragments] + steps
    owners = np.zeros(counts.sum(), np.intp)
    owners[stretches] = candidates.owners
    with np.errstate(invalid="ignore"):
        sums, weights = (np.bincount(stretches, each, len(owners)) for each in (across * pixels, pixels))
        changes = np.minimum(np.abs(np.diff(sums / weights, 3)), 2)
        known = np.flatnonzero(~np.isnan(changes))
        total = candidates.owners.max(initial=-1) + 1
        return np.bincount(owners[known], changes[known], total) / np.bincount(owners[known], None, total)
