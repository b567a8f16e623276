"""Teaches a model's head one site's surfaces, from pictures sorted into crack/ and clean/."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibration.datasets import Example
from calibration.head import collect_cases, fit_head
from calibration.scores import confusion, mcc
from edge.errors import InputError
from edge.vision.head import HEAD_FILE, Head
from edge.vision.model_folder import Model
from edge.vision.network import Network

FOLDS = 5
ROUNDS = 60


@dataclass(frozen=True)
class Trial:
    """How a head did on pictures that it had not learnt from."""

    accuracy: float
    mcc: float
    missed_pictures: int
    false_pictures: int
    false_cracks: int


@dataclass(frozen=True)
class Adaptation:
    before: Trial
    after: Trial
    model: Model  # the one given, if refitting did not help
    helped: bool


def check_enough(examples: Sequence[Example]) -> None:
    if any(example.cracked is None for example in examples):
        return  # masks say for themselves what is crack and what is sound
    cracked = sum(bool(example.cracked) for example in examples)
    if min(cracked, len(examples) - cracked) < FOLDS:
        raise InputError(
            f"crack/ has {cracked} pictures and clean/ has {len(examples) - cracked}; "
            f"each needs at least {FOLDS}, and a few dozen do better"
        )


def adapt(model: Model, examples: Iterable[Example], seed: int) -> Adaptation:
    cases = collect_cases(Network(model.files), (example.read() for example in examples))
    cracked, head = cases.cracked_pictures, model.files[HEAD_FILE]

    def refit(chosen: NDArray[np.bool_]) -> bytes:
        return fit_head(cases.descriptions[chosen], cases.true[chosen], seed, ROUNDS, start=head)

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

    helped = (after.mcc, -after.false_cracks) > (before.mcc, -before.false_cracks)
    if helped:
        origin = f"{model.id} adapted on {len(cracked)} pictures with seed {seed}"
        files = model.files | {HEAD_FILE: refit(np.ones_like(cases.true))}
        model = Model.of(model.manifest.method, files, model.manifest.threshold, origin)
    return Adaptation(before, after, model, helped)
