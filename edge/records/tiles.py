"""The grid of tiles over a frame, and what is known about each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Points

TILE_PX = 224
CLEAR_COVERAGE = 0.95

CRACKED, CLEAR, UNJUDGED, IGNORED = "#", ".", "?", "-"

# Why a tile could not be judged, and what the operator can do about it.
ADVICE = {
    "dark": "too dark: add light, or lengthen the exposure",
    "glare": "overexposed: shorten the exposure, or angle the lights away from the glare",
    "featureless": "no surface detail: check that the lens is uncovered, in focus and facing the surface",
    "defocus": "out of focus: refocus, or move to the distance that the lens is set for",
    "motion": "motion blur: move more slowly, or shorten the exposure",
    "noise": "too noisy: lower the gain or ISO, and add light",
    "compression": "too compressed: use the camera's original files, or a higher JPEG quality",
    "small": "too small: use the picture at its full size",
    "brisque": "BRISQUE score at or above gate.brisque_threshold: retake, or raise the threshold",
    "thermal_only": "a warm or cold line with no crack in the photograph: photograph it from closer by",
    "no_photograph": "the thermal file holds no visible photograph: take one of the same surface",
}


def grid_shape(height_px: int, width_px: int) -> tuple[int, int]:
    return -(-height_px // TILE_PX), -(-width_px // TILE_PX)


def tile_areas_px(height_px: int, width_px: int) -> NDArray[np.int_]:
    """The pixels in each tile: the last row and column may be slivers."""
    heights, widths = (np.diff([*range(0, side, TILE_PX), side]) for side in (height_px, width_px))
    return np.outer(heights, widths)


def tile_sums(picture: NDArray[np.uint8] | NDArray[np.bool_]) -> NDArray[np.intp]:
    rows = [
        picture[top : top + TILE_PX].sum(axis=0, dtype=np.intp) for top in range(0, len(picture), TILE_PX)
    ]
    return np.asarray(np.add.reduceat(rows, np.arange(0, picture.shape[1], TILE_PX), axis=1))


def tiles_holding(paths_px: Sequence[Points], height_px: int, width_px: int) -> NDArray[np.bool_]:
    held = np.zeros(grid_shape(height_px, width_px), bool)
    x, y = np.concatenate([np.empty((0, 2), np.float32), *paths_px]).astype(np.intp).T // TILE_PX
    held[y, x] = True
    return held


@dataclass(frozen=True)
class Quality:
    """The gate's view of each tile."""

    brisque: Floats
    reasons: NDArray[np.str_]  # a key of ADVICE where a tile could not be judged; empty where it could
    blur_sigma_px: float | None = None  # of the judged tiles, as a Gaussian; None if there are none


@dataclass(frozen=True)
class Tiles:
    cracked: NDArray[np.bool_]
    ignored: NDArray[np.bool_]
    quality: Quality
    height_px: int
    width_px: int

    @property
    def marks(self) -> NDArray[np.str_]:
        # The first that holds wins, so a crack is reported however poor its tile.
        holds = [self.cracked, self.ignored, self.quality.reasons != ""]
        return np.select(holds, [CRACKED, IGNORED, UNJUDGED], CLEAR)

    @property
    def rows(self) -> list[str]:
        return ["".join(row) for row in self.marks]

    @property
    def coverage(self) -> float:
        """The share of the area not ignored that could be judged."""
        marks, areas_px = self.marks, tile_areas_px(self.height_px, self.width_px)
        wanted_px = int(areas_px[marks != IGNORED].sum())
        return 1 - int(areas_px[marks == UNJUDGED].sum()) / wanted_px if wanted_px else 0.0

    @property
    def verdict(self) -> Literal["cracked", "clear", "incomplete"]:
        if self.cracked.any():
            return "cracked"
        return "clear" if self.coverage >= CLEAR_COVERAGE else "incomplete"

    @property
    def unjudged(self) -> dict[str, int]:
        """How many tiles are `?` for each reason, commonest first."""
        return dict(Counter(self.quality.reasons[self.marks == UNJUDGED].tolist()).most_common())

    def as_record(self) -> dict[str, Any]:
        blur_sigma_px = self.quality.blur_sigma_px
        return {
            "size": TILE_PX,
            "rows": self.rows,
            "unjudged": self.unjudged,
            "brisque": self.quality.brisque.astype(float).round(1).tolist(),
            "blur_sigma_px": None if blur_sigma_px is None else round(blur_sigma_px, 2),
        }
