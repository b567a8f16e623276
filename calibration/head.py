"""Fits the XGBoost head that decides each candidate crack. Needs no PyTorch."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import xgboost
from numpy.typing import NDArray

from calibration.scores import TRUE_SHARE, near_label
from edge.records.arrays import Floats, Grey, Indices, Mask
from edge.vision.candidates import find_candidates
from edge.vision.network import Network
from edge.vision.response import NEAR_CODE
from edge.vision.traits import TRAITS, describe

_EVIDENCE = list(TRAITS).index("evidence")


@dataclass(frozen=True)
class Cases:
    """Candidates whose truth is known."""

    descriptions: Floats
    true: NDArray[np.bool_]
    pictures: Indices  # the picture that each came from
    cracked_pictures: NDArray[np.bool_]  # the truth of every picture, with candidates or without


def collect_cases(network: Network, pictures: Iterable[tuple[Grey, Mask | None]]) -> Cases:
    """A picture without a mask has a crack somewhere: its strongest candidate stands for it."""
    found = []
    with ThreadPoolExecutor() as pool:
        for number, (grey, mask) in enumerate(pictures):
            candidates = find_candidates(network.respond(grey, pool), grey.shape)
            descriptions = describe(candidates)
            if mask is None:
                descriptions = descriptions[np.argsort(descriptions[:, _EVIDENCE])[-1:]]
                true = np.ones(len(descriptions), bool)
            else:
                x_px, y_px, cells = candidates.cells.pixels(candidates.cells.codes > NEAR_CODE)
                owners = candidates.owners[cells]
                true = np.bincount(owners, near_label(mask)[y_px, x_px]) > TRUE_SHARE * np.bincount(owners)
            found.append((descriptions, true, np.full(len(true), number), [mask is None or mask.any()]))
    return Cases(*(np.concatenate(column) for column in zip(*found, strict=True)))


def fit_head(
    descriptions: Floats, true: NDArray[np.bool_], seed: int, rounds: int = 250, start: bytes | None = None
) -> bytes:
    """With `start`, the new trees correct that head instead of replacing it."""
    directions = [*TRAITS.values(), *[0] * (descriptions.shape[1] - len(TRAITS))]
    settings = {
        "objective": "binary:logistic",
        "max_depth": 4,
        "eta": 0.05,
        "subsample": 0.7,
        "colsample_bynode": 0.4,
        # A case that a head is sure of weighs almost nothing, even where it is wrong.
        "min_child_weight": 0 if start else 5,
        "max_delta_step": 4 if start else 0,
        "monotone_constraints": tuple(directions),
        "seed": seed,
        "nthread": 1,
    }
    cases = xgboost.DMatrix(descriptions, true, nthread=1)
    return bytes(xgboost.train(settings, cases, rounds, xgb_model=start and bytearray(start)).save_raw("ubj"))
