"""Fits the XGBoost head that decides each candidate crack. Needs no PyTorch."""

from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import xgboost
from numpy.typing import NDArray

from calibration.scores import TRUE_SHARE, near_label
from calibration.training.labels import UNSURE
from edge.records.arrays import Floats, Grey, Indices, Mask
from edge.vision.candidates import find_candidates
from edge.vision.network import Network
from edge.vision.response import NEAR_CODE
from edge.vision.traits import TRAITS, describe
from edge.vision.verifier import LOOKS, Verifier

_EVIDENCE, _BORDER_SHARE = map(list(TRAITS).index, ("evidence", "border_share"))
# Training pictures are small, and a quarter or more are cracked; of a survey's surface about a twentieth is.
# Nearly all that a survey's large frames show lies clear of their borders, so false cases there weigh more.
_SOUND_SURFACE_WEIGHT = 6
_AFRESH = {"max_depth": 5, "eta": 0.07, "min_child_weight": 40, "reg_lambda": 40}
# A case that a head is sure of weighs almost nothing, even where it is wrong.
_CORRECTING = {"max_depth": 4, "eta": 0.05, "min_child_weight": 0, "max_delta_step": 4}


@dataclass(frozen=True)
class Cases:
    """Candidates whose truth is known."""

    descriptions: Floats
    true: NDArray[np.bool_]
    pictures: Indices  # the picture that each came from
    cracked_pictures: NDArray[np.bool_]  # the truth of every picture, with candidates or without


class CaseFinder:
    def __init__(self, model_files: dict[str, bytes]) -> None:
        self._network, self._verifier = Network(model_files), Verifier(model_files)

    def cases_in(self, pictures: Iterable[tuple[Grey, Mask | None]]) -> Cases:
        found = []
        with ThreadPoolExecutor() as pool:
            for number, (grey, mask) in enumerate(pictures):
                descriptions, true = self._described(grey, mask, pool)
                found.append((descriptions, true, np.full(len(true), number), [mask is None or mask.any()]))
        return Cases(*(np.concatenate(column) for column in zip(*found, strict=True)))

    def _described(self, grey: Grey, mask: Mask | None, pool: Executor) -> tuple[Floats, NDArray[np.bool_]]:
        """A picture without a mask has a crack somewhere: its strongest candidate stands for it.

        A candidate that lies where the mask is UNSURE is no case.
        """
        candidates = find_candidates(self._network.respond(grey, pool), grey.shape)
        descriptions = describe(candidates)
        every = np.ones(len(descriptions), bool)
        for look in LOOKS:
            descriptions[:, look.columns] = self._verifier.opinions(grey, candidates, every, look, pool)
        if mask is None:
            return descriptions[np.argsort(descriptions[:, _EVIDENCE])[-1:]], every[-1:]
        x_px, y_px, cells = candidates.cells.pixels(candidates.cells.codes > NEAR_CODE)
        owners = candidates.owners[cells]
        true, perhaps = (
            np.bincount(owners, near_label(label.view(np.uint8))[y_px, x_px])
            > TRUE_SHARE * np.bincount(owners)
            for label in (mask > UNSURE, mask > 0)
        )
        return descriptions[true == perhaps], true[true == perhaps]


def fit_head(
    descriptions: Floats, true: NDArray[np.bool_], seed: int, rounds: int = 400, start: bytes | None = None
) -> bytes:
    """With `start`, the new trees correct that head, from a site's own cases, instead of replacing it."""
    directions = [*TRAITS.values(), *[0] * (descriptions.shape[1] - len(TRAITS))]
    settings = {
        "objective": "binary:logistic",
        "subsample": 0.7,
        "colsample_bynode": 0.4,
        **(_CORRECTING if start else _AFRESH),
        "monotone_constraints": tuple(directions),
        "seed": seed,
        "nthread": 1,
    }
    weights = np.ones(len(true), np.intp)
    if not start:
        descriptions, true, weights = _as_in_a_survey(descriptions, true)
    stages = np.stack([descriptions] * (len(LOOKS) + 1))  # the head meets each before and after every look
    for number, look in enumerate(LOOKS):
        stages[: number + 1, :, look.columns] = np.nan
    cases = xgboost.DMatrix(
        np.vstack(list(stages)), np.tile(true, len(stages)), weight=np.tile(weights, len(stages)), nthread=1
    )
    return bytes(xgboost.train(settings, cases, rounds, xgb_model=start and bytearray(start)).save_raw("ubj"))


def _as_in_a_survey(
    descriptions: Floats, true: NDArray[np.bool_]
) -> tuple[Floats, NDArray[np.bool_], Indices]:
    """The cases and their weights. Each that its picture's border cuts comes again, as if clear of it.

    Hardly a crack fits within a small picture, so the head would doubt each that lies within a large frame.
    """
    cut = descriptions[:, _BORDER_SHARE] > 0
    within = descriptions[cut]
    within[:, _BORDER_SHARE] = 0
    weights = np.where(true | cut, 1, _SOUND_SURFACE_WEIGHT)
    return np.vstack([descriptions, within]), np.append(true, true[cut]), np.append(weights, weights[cut])
