"""Whether cracks reported with confidence p are true about p of the time."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

BAND_EDGES = (0.6, 0.7, 0.8, 0.9, 0.97)


class Band(NamedTuple):
    cracks: int
    confidence: float
    true_share: float


def reliability(calls: Sequence[tuple[float, bool]]) -> list[Band]:
    confidence, true = np.array(calls, float).reshape(-1, 2).T
    bands = np.digitize(confidence, BAND_EDGES)
    members = (bands == band for band in np.unique(bands))
    return [Band(int(its.sum()), confidence[its].mean(), true[its].mean()) for its in members]


def plot_reliability(bands: Sequence[Band], path: Path) -> None:
    from matplotlib.figure import Figure

    cracks, confidence, true_share = np.array(bands).T
    figure = Figure(figsize=(5, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color="grey", label="perfect")
    spread = 2 * np.sqrt(true_share * (1 - true_share) / cracks)
    axes.errorbar(confidence, true_share, spread, fmt="o-", capsize=3, label="measured, ± 2 standard errors")
    for band in bands:
        axes.annotate(str(band.cracks), band[1:], xytext=(4, -12), textcoords="offset points", size=8)
    axes.set(
        xlim=(0.45, 1.04), ylim=(0, 1.04), xlabel="Stated confidence", ylabel="Share on a labelled crack"
    )
    axes.set_title("Reliability, with the number of cracks in each band", size=10)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)
