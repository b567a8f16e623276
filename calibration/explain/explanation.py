"""Both explanations of one tile, with their checks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from calibration.explain.hiding import HIDDEN_SHARE, Hider, Region, hottest, moved_at_random
from calibration.explain.lime import lime
from calibration.explain.subject import Subject
from edge.records.arrays import Floats

NAMES = {"grad_cam": "Grad-CAM++", "lime": "LIME"}
RANDOM_REGIONS = 12


@dataclass(frozen=True)
class Heat:
    weights: Floats  # of each pixel
    region: Region  # the hottest part
    score_hidden: float
    score_random_hidden: float  # the mean, with the region moved to random places


@dataclass(frozen=True)
class Explanation:
    score: float
    heats: dict[str, Heat]  # by the keys of NAMES

    def as_record(self) -> dict[str, Any]:
        checks = {
            key: {
                "score_hidden": round(heat.score_hidden, 4),
                "score_random_hidden": round(heat.score_random_hidden, 4),
            }
            for key, heat in self.heats.items()
        }
        return {"score": round(self.score, 4), "hidden_share": HIDDEN_SHARE, **checks}


def explain(
    subject: Subject, samples: int, seed: int, advance: Callable[[], None] = lambda: None
) -> Explanation:
    """`advance` is called after each of LIME's samples."""
    rng, hider = np.random.default_rng(seed), Hider(subject.tile)

    def checked(weights: Floats) -> Heat:
        region = hottest(weights)
        regions = [region, *moved_at_random(region, RANDOM_REGIONS, rng)]
        pointed, *random = (subject.read(hider.hide(hidden)).score for hidden in regions)
        return Heat(weights, region, pointed, float(np.mean(random)))

    heats = {"grad_cam": checked(subject.grad_cam()), "lime": checked(lime(subject, samples, rng, advance))}
    return Explanation(subject.read(subject.tile).score, heats)
