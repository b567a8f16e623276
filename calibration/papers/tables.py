"""Cross-validation as people read it: Markdown tables, a confusion matrix and ROC curves."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from calibration.papers.cross_validation import Outcome

_COLUMNS = {
    "accuracy": ("Accuracy", "{:.2%}"),
    "precision": ("Precision", "{:.2%}"),
    "recall": ("Recall", "{:.2%}"),
    "specificity": ("Specificity", "{:.2%}"),
    "f1": ("F1", "{:.2%}"),
    "mcc": ("MCC", "{:.3f}"),
    "auc": ("AUC", "{:.4f}"),
}
_CLASSES = ("crack", "clean")


def markdown(steps: dict[str, Outcome]) -> str:
    """A table of the steps over all folds, and one of the last step fold by fold."""
    *_, method = steps.values()
    folds = {str(outcome.folds[0]): outcome for outcome in method.by_fold()}
    return f"{_table('Step', steps)}\n\n{_table('Fold', folds | {'All': method})}\n"


def plot_confusion(name: str, outcome: Outcome, path: Path) -> None:
    scores = outcome.scores()
    counts = np.array([[scores["tp"], scores["fn"]], [scores["fp"], scores["tn"]]])
    shares = counts / counts.sum(axis=1, keepdims=True)
    figure = Figure(figsize=(4.2, 4), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        label, colour = f"{share:.2%}\n{counts[row, column]:,}", "white" if share > 0.5 else "black"
        axes.text(column, row, label, color=colour, ha="center", va="center")
    axes.set(title=name, xlabel="Classified as", ylabel="Labelled as")
    axes.set_xticks(range(2), _CLASSES)
    axes.set_yticks(range(2), _CLASSES)
    figure.savefig(path, dpi=110)


def plot_roc(steps: dict[str, Outcome], path: Path) -> None:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    whole, corner = figure.subplots(1, 2)
    for axes in whole, corner:
        for name, outcome in steps.items():
            label = f"{name}, AUC {outcome.scores()['auc']:.4f}"
            axes.plot(*roc_curve(outcome.cracked, outcome.chances)[:2], label=label)
        axes.set(xlabel="Share of clean tiles flagged", ylabel="Share of cracked tiles found")
    whole.plot([0, 1], [0, 1], "--", color="grey", label="chance")
    whole.set_title("ROC over all folds")
    whole.legend(loc="lower right", fontsize=8)
    corner.set(xlim=(-0.001, 0.05), ylim=(0.95, 1.001), title="Its top left corner")
    figure.savefig(path, dpi=110)


def _table(heading: str, outcomes: dict[str, Outcome]) -> str:
    rows = [[heading, "Tiles", *(title for title, _ in _COLUMNS.values())], ["---"] * (len(_COLUMNS) + 2)]
    for name, outcome in outcomes.items():
        scores = outcome.scores()
        cells = (
            "–" if scores[key] is None else form.format(scores[key]) for key, (_, form) in _COLUMNS.items()
        )
        rows.append([name, f"{len(outcome.cracked):,}", *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
