"""The BRISQUE paper's study: how scores and detection change with noise and blur."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibration.datasets import Example
from calibration.gate.faults import Faults
from calibration.scores import confusion, rates, tile_truth
from edge.errors import InputError
from edge.pictures import read_frame
from edge.records.tiles import Quality, Tiles, tile_areas_px
from edge.vision.inspector import Inspector

NOISE_LEVELS = (10, 20, 30, 40, 50)
BLUR_SIGMAS_PX = (1, 2, 5, 8, 10)
THRESHOLDS = (45, 55, 65, 75, 85)
_AS_GOOD = 0.02  # of MCC: a stricter threshold must gain more than this to be worth the pictures it costs

# A sample is a tile where there is a mask, and otherwise a whole picture.
_SAMPLE = np.dtype(
    [("noise", int), ("blur", int), ("brisque", float), ("cracked", bool), ("found", bool), ("refused", bool)]
)
Samples = NDArray[np.void]


def picture_brisque(quality: Quality, shape: tuple[int, ...]) -> float:
    return float(np.average(quality.brisque, weights=tile_areas_px(*shape)))


def too_poor(quality: Quality, shape: tuple[int, ...]) -> bool:
    """Whether the default gate would keep the picture from being called clear."""
    none = np.zeros(quality.brisque.shape, bool)
    return Tiles(none, none, quality, *shape).verdict == "incomplete"


def sample_picture(example: Example, inspector: Inspector, rng: np.random.Generator) -> Samples:
    """Inspects one picture as it is, and at every level of noise and of blur."""
    frame = read_frame(example.path)
    label = example.mask(frame.grey.shape) if example.mask_path else None
    truth = None if label is None else tile_truth(label)
    rows = []
    for noise, blur in [(0, 0), *((n, 0) for n in NOISE_LEVELS), *((0, b) for b in BLUR_SIGMAS_PX)]:
        grey = Faults(noise=noise, defocus_sigma_px=blur).apply(frame.grey, rng)
        tiles = inspector.inspect(replace(frame, grey=grey)).tiles
        found = [_whole(tiles, bool(example.cracked))] if truth is None else _by_tile(tiles, *truth)
        rows += [(noise, blur, *sample) for sample in found]
    return np.array(rows, _SAMPLE)


def _whole(tiles: Tiles, cracked: bool) -> tuple[float, bool, bool, bool]:
    quality, shape = tiles.quality, (tiles.height_px, tiles.width_px)
    return picture_brisque(quality, shape), cracked, tiles.verdict == "cracked", too_poor(quality, shape)


def _by_tile(
    tiles: Tiles, cracked: NDArray[np.bool_], clean: NDArray[np.bool_]
) -> list[tuple[float, bool, bool, bool]]:
    columns = (tiles.quality.brisque, cracked, tiles.cracked, tiles.quality.reasons != "")
    return list(zip(*(column[cracked | clean] for column in columns), strict=True))


@dataclass(frozen=True)
class Study:
    samples: Samples

    @classmethod
    def of(cls, pictures: list[Samples]) -> "Study":
        samples = np.concatenate([np.empty(0, _SAMPLE), *pictures])
        if len(np.unique(samples["cracked"])) < 2:
            raise InputError(
                "the study needs both cracked and clean pictures, or masks with both kinds of tile"
            )
        return cls(samples)

    @property
    def pristine(self) -> NDArray[np.bool_]:
        return np.asarray((self.samples["noise"] == 0) & (self.samples["blur"] == 0))

    def as_record(self) -> dict[str, Any]:
        samples = self.samples
        sweep = [{"threshold": limit, **self._kept(samples["brisque"] < limit)} for limit in THRESHOLDS]
        return {
            "noise": [self._level("noise", level) for level in (0, *NOISE_LEVELS)],
            "blur": [self._level("blur", level) for level in (0, *BLUR_SIGMAS_PX)],
            "thresholds": sweep,
            "without_gate": self._kept(np.ones(len(samples), bool)),
            "default_gate": self._kept(~samples["refused"]),
            "recommended_threshold": recommend(sweep),
        }

    def _level(self, fault: str, level: int) -> dict[str, float | None]:
        chosen = self.samples[self.samples[fault] == level if level else self.pristine]
        brisque, refused = (float(chosen[name].mean()) for name in ("brisque", "refused"))
        return {"level": level, "brisque": brisque, "refused": refused, **_scores(chosen)}

    def _kept(self, kept: NDArray[np.bool_]) -> dict[str, float | None]:
        shares = {"kept": float(kept.mean()), "pristine_kept": float(kept[self.pristine].mean())}
        return {**shares, **_scores(self.samples[kept])}


def _scores(samples: Samples) -> dict[str, float | None]:
    every = rates(confusion("sample", samples["cracked"], samples["found"]), "sample")
    return {name: every[name] for name in ("accuracy", "f1", "mcc")}


def recommend(sweep: list[dict[str, Any]]) -> int:
    """The most lenient threshold that does about as well as the best."""
    gains = {int(row["threshold"]): row["mcc"] or 0 for row in sweep}
    return max(threshold for threshold, gain in gains.items() if gain >= max(gains.values()) - _AS_GOOD)
