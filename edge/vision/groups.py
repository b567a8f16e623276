"""Sums, extremes and medians for each group of a frame's cells or stations, with all groups at once."""

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Indices
from edge.vision.compiled import loop

Values = NDArray[np.float64]


def sum_by(groups: Indices, values: Floats) -> Floats:
    return np.bincount(groups, values).astype(np.float32)


@loop(["f8[:, ::1](intp[::1], u1[:, ::1])", "f8[:, ::1](intp[::1], f4[:, ::1])"])
def sum_rows_by(groups: Indices, rows: np.ndarray) -> Values:
    sums = np.zeros((groups.max() + 1 if len(groups) else 0, rows.shape[1]))
    for member, group in enumerate(groups):
        for column in range(rows.shape[1]):
            sums[group, column] += rows[member, column]
    return sums


@loop("f4[:, ::1](intp[::1], f4[::1])")
def extremes_by(groups: Indices, values: Floats) -> Floats:
    """The least of each group, and the greatest."""
    extremes = np.empty((2, groups.max() + 1 if len(groups) else 0), np.float32)
    extremes[0], extremes[1] = np.inf, -np.inf
    for member, group in enumerate(groups):
        if values[member] < extremes[0, group]:
            extremes[0, group] = values[member]
        if values[member] > extremes[1, group]:
            extremes[1, group] = values[member]
    return extremes


@loop("f4[:, ::1](intp[::1], f4[::1], f4[::1])")
def on_main_axis(groups: Indices, x: Floats, y: Floats) -> Floats:
    """Where each member lies along its group's main axis, and across it, from the group's centre."""
    sums = np.zeros((groups.max() + 1 if len(groups) else 0, 5))
    for member, group in enumerate(groups):
        right, down = np.float64(x[member]), np.float64(y[member])
        for column, term in enumerate((1.0, right, down, right * right - down * down, 2 * right * down)):
            sums[group, column] += term
    axes = np.empty((len(sums), 4))
    for group, (count, right, down, wider, skew) in enumerate(sums):
        right, down = right / count, down / count
        angle = np.arctan2(skew / count - 2 * right * down, wider / count - right * right + down * down) / 2
        axes[group, 0], axes[group, 1] = right, down  # a whole row at once takes seconds to compile
        axes[group, 2], axes[group, 3] = np.cos(angle), np.sin(angle)
    places = np.empty((2, len(groups)), np.float32)
    for member, group in enumerate(groups):
        right, down = x[member] - axes[group, 0], y[member] - axes[group, 1]
        places[0, member] = right * axes[group, 2] + down * axes[group, 3]
        places[1, member] = down * axes[group, 2] - right * axes[group, 3]
    return places


def argquantile_by(groups: Indices, values: Floats, share: float) -> Indices:
    """For each group, the member that has this share of the others below it."""
    return np.asarray(np.argsort(_keys(groups, values)[0])[_ranks(groups, share)])


def median_by(groups: Indices, values: Floats) -> Floats:
    keys, spread = _keys(groups, values)
    ranks = _ranks(groups, 0.5)
    return np.asarray((np.sort(keys)[ranks] - np.arange(len(ranks))) * spread, np.float32)


def _keys(groups: Indices, values: Floats) -> tuple[Values, np.float64]:
    """Numbers that sort by group and then by value, and what the values were divided by."""
    spread = 2 * np.abs(values).max().astype(np.float64) + 1
    return groups + values.astype(np.float64) / spread, spread


def _ranks(groups: Indices, share: float) -> Indices:
    counts = np.bincount(groups)
    return np.asarray(np.cumsum(counts) - counts + np.rint(share * (counts - 1)).astype(np.intp))
