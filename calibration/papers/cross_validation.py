"""The papers' tables: every step of a method, fitted anew inside each fold."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from rich.progress import Progress
from sklearn.metrics import roc_auc_score

from calibration.papers.learners import split
from calibration.papers.recipes import THRESHOLD, Recipe
from calibration.papers.tiles import Cases
from calibration.scores import confusion, rates
from edge.errors import InputError
from edge.records.arrays import Floats, Indices


@dataclass(frozen=True)
class Outcome:
    """Each tested tile, scored by the one model that did not learn from it."""

    cracked: NDArray[np.bool_]
    chances: Floats
    folds: Indices

    def by_fold(self) -> list["Outcome"]:
        members = (self.folds == fold for fold in np.unique(self.folds))
        return [Outcome(self.cracked[its], self.chances[its], self.folds[its]) for its in members]

    def scores(self) -> dict[str, float | None]:
        counts = confusion("tile", self.cracked, self.chances >= THRESHOLD)
        both_classes = self.cracked.any() and not self.cracked.all()
        return {
            **rates(counts, "tile"),
            "auc": float(roc_auc_score(self.cracked, self.chances)) if both_classes else None,
            **{name: counts[f"tile_{name}"] for name in ("tp", "fp", "fn", "tn")},
        }


def grouped(tiles: Cases, fold_count: int, by_picture: bool) -> Cases:
    """The tiles, with the sources that no fold may part. Raises InputError if those are too few."""
    if by_picture:
        tiles = replace(tiles, sources=tiles.pictures)
    if (count := tiles.source_count()) < fold_count:
        advice = "" if by_picture else ", or pass --by-picture if no two files come from one photograph"
        raise InputError(
            f"{fold_count} folds need {fold_count} source photographs of each class, and one class has "
            f"{count}, going by the file names; lower --folds{advice}"
        )
    return tiles


def cross_validate(recipe: Recipe, fold_count: int, seed: int, progress: Progress) -> dict[str, Outcome]:
    cases = recipe.features()
    tile_count = len(cases.cracked) // len(recipe.views)
    # Flipped and turned views are only learnt from, as are the tiles that set the int8 ranges.
    testable = np.setdiff1d(np.arange(tile_count), recipe.range_tiles)
    found: dict[str, list[tuple[np.ndarray, ...]]] = {name: [] for name in recipe.steps()}
    for fold, (taught, held_out) in enumerate(
        progress.track(split(cases, fold_count, seed), description="Folds")
    ):
        tested = cases[np.intersect1d(held_out, testable)]
        if not len(tested.cracked):
            continue
        for name, (columns, learn) in recipe.steps().items():
            fitted = learn(replace(cases, values=cases.values[:, columns])[taught])
            chances = fitted.chances(tested.values[:, columns])
            found[name].append((tested.cracked, chances, np.full(len(chances), fold + 1)))
    return {name: Outcome(*map(np.concatenate, zip(*rows, strict=True))) for name, rows in found.items()}
