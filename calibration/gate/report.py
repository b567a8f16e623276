"""The study as tables and as a plot."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich import box
from rich.table import Table

from calibration.gate.study import Study

_SCORES = {"accuracy": "accuracy", "f1": "F1", "mcc": "MCC"}
_FAULTS = {"noise": "noise, grey levels", "blur": "blur σ, pixels"}


def study_tables(record: dict[str, Any]) -> list[Table]:
    levels = _table("Spoilt by", "BRISQUE", "gate refuses")
    spoilt = [(f"{fault} {row['level']}", row) for fault in _FAULTS for row in record[fault][1:]]
    for name, row in [("nothing", record["noise"][0]), *spoilt]:
        levels.add_row(name, f"{row['brisque']:.1f}", f"{row['refused']:.0%}", *_score_cells(row))
    gates = _table("All of those, after", "kept", "of unspoilt")
    sweep = [(f"BRISQUE < {row['threshold']}", row) for row in record["thresholds"]]
    for name, row in [
        *sweep,
        ("no gate", record["without_gate"]),
        ("the default gate", record["default_gate"]),
    ]:
        gates.add_row(name, f"{row['kept']:.0%}", f"{row['pristine_kept']:.0%}", *_score_cells(row))
    return [levels, gates]


def recommendation(record: dict[str, Any]) -> str:
    best = next(row for row in record["thresholds"] if row["threshold"] == record["recommended_threshold"])
    return (
        f"Recommended BRISQUE threshold: {best['threshold']}. "
        f"It refuses {1 - best['pristine_kept']:.0%} of the unspoilt samples.\n"
        "To apply it on top of the default gate, set gate.brisque_threshold in the config."
    )


def _table(first: str, *others: str) -> Table:
    table = Table(first, box=box.SIMPLE_HEAD)
    for heading in (*others, *_SCORES.values()):
        table.add_column(heading, justify="right")
    return table


def _score_cells(row: dict[str, Any]) -> list[str]:
    return ["–" if row[score] is None else f"{row[score]:.3f}" for score in _SCORES]


def plot_study(study: Study, path: Path) -> None:
    record = study.as_record()
    figure = Figure(figsize=(13, 7), layout="constrained")
    top, bottom = figure.subplots(2, 3)
    for (fault, name), above, below in zip(_FAULTS.items(), top, bottom, strict=False):
        above.plot(*np.array([(row["level"], row["brisque"]) for row in record[fault]]).T, "ko-")
        above.set(xlabel=name, ylabel="mean BRISQUE", ylim=(0, 102))
        _plot_scores(below, record[fault], "level", {"refused": "refused by the default gate"})
        below.set_xlabel(name)

    brisque = study.samples["brisque"]
    groups = [brisque[study.pristine], brisque[~study.pristine]]
    top[2].hist(groups, np.arange(0, 101, 5), density=True, label=["unspoilt", "spoilt"])
    top[2].set(xlabel="BRISQUE", ylabel="density")
    _plot_scores(bottom[2], record["thresholds"], "threshold", {"pristine_kept": "share of unspoilt kept"})
    bottom[2].set_xlabel("BRISQUE threshold")
    for axes in (top[2], bottom[2]):
        axes.axvline(record["recommended_threshold"], color="0.4", linestyle=":", label="recommended")
        axes.legend()
    figure.savefig(path, dpi=110)


def _plot_scores(axes: Axes, rows: list[dict[str, Any]], across: str, extra: dict[str, str]) -> None:
    for key, label in (_SCORES | extra).items():
        x, y = np.array([(row[across], row[key]) for row in rows], float).T
        axes.plot(x, y, "o-" if key in _SCORES else "k--", label=label)
    axes.set_ylim(-0.05, 1.05)
    axes.legend()
