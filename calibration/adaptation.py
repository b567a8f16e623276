"""Teaches a model's head one site's surfaces, from sorted pictures and from a log's reviews."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibration.datasets import Example
from calibration.head import CaseFinder, Cases, fit_head
from calibration.reviewed import Judged, judged_cases
from calibration.scores import confusion, mcc
from edge.errors import InputError, UsageError
from edge.records.counts import counted
from edge.vision.head import HEAD_FILE, Head
from edge.vision.model_folder import Model

FOLDS = 5
ROUNDS = 60
LEAST_WEIGHT = 600  # a few cases are repeated up to this many, to outweigh the trees' regularisation
MOST_NEWLY_MISSED = 0.1  # of the real cracks: no fall in false alarms is worth more


@dataclass(frozen=True)
class Trial:
    """How a head did on examples that it had not learnt from: sorted pictures, and reviewed sightings."""

    accuracy: float
    mcc: float
    missed: int
    false_alarms: int
    false_cracks: int


@dataclass(frozen=True)
class Adaptation:
    before: Trial
    after: Trial
    model: Model  # the one given, if refitting did not help
    helped: bool
    misses_more: bool
    cracked: int  # examples
    clean: int


def check_adaptable(model: Model) -> None:
    if model.manifest.method != "resnet-mask":
        raise UsageError(f"a {model.manifest.method} model cannot be adapted: train it again instead")


def check_enough(examples: Sequence[Example], judged: Sequence[Judged]) -> None:
    """Taught only what is no crack, a head would learn to find none."""
    if any(example.cracked is None for example in examples):
        return  # masks say for themselves what is crack and what is sound
    cracked = sum(bool(example.cracked) for example in examples) + sum(len(frame.real) for frame in judged)
    clean = sum(not example.cracked for example in examples) + sum(len(frame.false) for frame in judged)
    if min(cracked, clean) < FOLDS:
        raise InputError(
            f"found {counted(cracked, 'example')} of cracks (confirmed, drawn or in crack/) and {clean} of "
            f"others (rejected or in clean/); each needs at least {FOLDS}, and a few dozen do better"
        )


def adapt(model: Model, examples: Iterable[Example], judged: Iterable[Judged], seed: int) -> Adaptation:
    finder = CaseFinder(model.files)
    sorted_cases = (finder.cases_in([example.read()]) for example in examples)
    cases = _joined([*sorted_cases, *judged_cases(finder, judged)])
    cracked, head = cases.cracked_pictures, model.files[HEAD_FILE]

    def refit(chosen: NDArray[np.bool_]) -> bytes:
        rows = np.repeat(np.flatnonzero(chosen), max(1, LEAST_WEIGHT // max(len(chosen), 1)))
        return fit_head(cases.descriptions[rows], cases.true[rows], seed, ROUNDS, start=head)

    def trial(confidences: np.ndarray) -> Trial:
        accepted = confidences >= model.manifest.threshold
        flagged = np.isin(np.arange(len(cracked)), cases.pictures[accepted])
        counts = confusion("picture", cracked, flagged)
        return Trial(
            float((flagged == cracked).mean()),
            mcc(counts, "picture") or 0.0,
            counts["picture_fn"],
            counts["picture_fp"],
            int((accepted & ~cases.true).sum()),
        )

    # Neighbouring files show the same spot, so each fold takes a run of each class, not a scatter.
    folds = np.empty(len(cracked), int)
    for members in cracked, ~cracked:
        folds[members] = np.linspace(0, FOLDS, members.sum(), endpoint=False)
    confidences = Head(head).confidences(cases.descriptions)
    before = trial(confidences)
    for fold in range(FOLDS):
        held_out = folds[cases.pictures] == fold
        if not held_out.all():
            confidences[held_out] = Head(refit(~held_out)).confidences(cases.descriptions[held_out])
    after = trial(confidences)

    count = int(cracked.sum())
    misses_more = after.missed - before.missed > MOST_NEWLY_MISSED * count
    helped = not misses_more and (after.mcc, -after.false_cracks) > (before.mcc, -before.false_cracks)
    if helped:
        origin = f"{model.id} adapted on {len(cracked)} examples with seed {seed}"
        files = model.files | {HEAD_FILE: refit(np.ones_like(cases.true))}
        model = Model.of(model.manifest.method, files, model.manifest.threshold, origin)
    return Adaptation(before, after, model, helped, misses_more, count, len(cracked) - count)


def _joined(parts: Sequence[Cases]) -> Cases:
    """Raises InputError if they hold nothing to learn a crack from."""
    if not any(part.true.any() for part in parts):
        raise InputError(
            "the model sees no trace of a crack in these examples, or their pictures are missing"
        )
    firsts = np.cumsum([0, *(len(part.cracked_pictures) for part in parts)])
    return Cases(
        np.concatenate([part.descriptions for part in parts]),
        np.concatenate([part.true for part in parts]),
        np.concatenate([part.pictures + first for part, first in zip(parts, firsts, strict=False)]),
        np.concatenate([part.cracked_pictures for part in parts]),
    )
