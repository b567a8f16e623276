"""Describes each candidate crack for the head."""

import numpy as np

from edge.records.arrays import Floats, Grey, Indices
from edge.vision.candidates import Candidates
from edge.vision.compiled import loop
from edge.vision.contrast import CELL_PX
from edge.vision.groups import Values, extremes_by, on_main_axis, sum_rows_by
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
    "wide_share": 0,
    "far_opinion": 1,  # the verifier's, or NaN where it was not asked
    "near_opinion": 1,
}
IMPRESSIONS = 256  # the verifier's last features
_BORDER_CELLS = 3
_STRETCH_CELLS = 3


def describe(candidates: Candidates) -> Floats:
    """A row for each candidate: TRAITS, the trunk's mean features along it, and room for IMPRESSIONS."""
    cells, owners = candidates.cells, candidates.owners
    peaks, pixels, contrasts, right, down = _by_cell(cells.codes, cells.contrast)
    x, y = cells.columns.astype(np.float32), cells.rows.astype(np.float32)
    along, across = on_main_axis(owners, x, y)
    rows, columns = candidates.grid_shape
    at_border = np.minimum(np.minimum(x, columns - 1 - x), np.minimum(y, rows - 1 - y)) < _BORDER_CELLS
    series = peaks, peaks > SURE_CODE, pixels, contrasts, along**2, across**2, at_border, cells.wide
    counts = np.bincount(owners)
    mean_peak, sure_share, fill, contrast, along_variance, across_variance, border_share, wide_share = (
        sum_rows_by(owners, np.stack(series, axis=1, dtype=np.float32)).T / counts
    )
    fragment_owners = np.zeros(candidates.fragments.max(initial=-1) + 1, np.intp)
    fragment_owners[candidates.fragments] = owners
    traits = {
        "span": np.ptp(extremes_by(owners, along), axis=0),
        "evidence": (mean_peak - NEAR_CODE) * counts,
        "mean_peak": mean_peak,
        "top_peak": extremes_by(owners, peaks)[1],
        "sure_share": sure_share,
        "wander": np.sqrt(across_variance),  # a seam keeps to its axis over any length; a crack does not
        "wiggle": _wiggle(candidates.fragments, fragment_owners, x + right, y + down, pixels),
        "elongation": np.sqrt(along_variance / (across_variance + 0.1)),
        "fill": fill,
        "brokenness": np.bincount(fragment_owners) / counts,
        "contrast": contrast / fill,
        "border_share": border_share,
        "wide_share": wide_share,
        "far_opinion": np.full(len(counts), np.nan),
        "near_opinion": np.full(len(counts), np.nan),
    }
    features = sum_rows_by(owners, cells.features) / counts[:, None]
    unasked = np.full((len(counts), IMPRESSIONS), np.nan, np.float32)
    known = np.column_stack([*(traits[name] for name in TRAITS), features])
    return np.hstack([known, unasked], dtype=np.float32)


@loop("f4[:, ::1](u1[:, ::1], u1[:, ::1])")
def _by_cell(codes: Grey, contrast: Grey) -> Floats:
    """The peak code; and of the pixels near a crack, their number, summed contrast and mean place."""
    result = np.empty((5, len(codes)), np.float32)
    for cell in range(len(codes)):
        peak = pixels = contrasts = right = down = 0
        for pixel in range(CELL_PX**2):
            near = 1 if codes[cell, pixel] > NEAR_CODE else 0
            peak, pixels = max(peak, codes[cell, pixel]), pixels + near
            contrasts += near * contrast[cell, pixel]
            right, down = right + near * (pixel % CELL_PX), down + near * (pixel // CELL_PX)
        share = 1 / (CELL_PX * pixels)
        for row, value in enumerate((1.0 * peak, 1.0 * pixels, 1.0 * contrasts, right * share, down * share)):
            result[row, cell] = value
    return result


def _wiggle(fragments: Indices, fragment_owners: Indices, x: Floats, y: Floats, pixels: Floats) -> Values:
    """How much the line's bend changes from stretch to stretch. A scratch or a cable bends evenly.

    NaN for a candidate too short to tell.
    """
    along, across = on_main_axis(fragments, x, y)
    first, last = extremes_by(fragments, along)
    counts = ((last - first) / _STRETCH_CELLS).astype(np.intp) + 2  # with an empty stretch between fragments
    steps = ((along - first.take(fragments)) / _STRETCH_CELLS).astype(np.intp)
    stretches = (np.cumsum(counts) - counts).take(fragments) + steps
    sums, weights = sum_rows_by(stretches, np.column_stack([across * pixels, pixels])).T
    with np.errstate(invalid="ignore"):
        changes = np.minimum(np.abs(np.diff(sums / weights, 3)), 2)
        known = np.flatnonzero(~np.isnan(changes))
        owners, total = fragment_owners.repeat(counts)[known], fragment_owners.max(initial=-1) + 1
        return np.bincount(owners, changes[known], total) / np.bincount(owners, None, total)
