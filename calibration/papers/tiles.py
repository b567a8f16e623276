"""From labelled pictures to labelled tiles, cut exactly as the device cuts them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.datasets import Example
from calibration.scores import tile_truth
from edge.errors import InputError
from edge.records.arrays import Grey, Indices
from edge.vision.gate.windows import tile_windows
from edge.vision.papers.preparation import at_tile_size

FEWEST_OF_A_CLASS = 10

_ERRORS_SHOWN = 10
_WIDEST_CRACK = np.ones((31, 31), np.uint8)


@dataclass(frozen=True)
class Cases:
    """Tiles, or their features, with their truth."""

    values: NDArray[Any]
    cracked: NDArray[np.bool_]
    sources: Indices  # pieces of one photograph share a number
    pictures: Indices  # as do the cases from one file

    def __getitem__(self, chosen: Indices) -> "Cases":
        return Cases(*(column[chosen] for column in vars(self).values()))

    def source_count(self) -> int:
        """Of the class that has fewer."""
        return min(len(np.unique(self.sources[self.cracked == truth])) for truth in (True, False))


def choose_examples(examples: Sequence[Example], count: int, seed: int) -> list[Example]:
    """At most `count`, drawn from each kind of label in turn."""
    turns, seen = {}, Counter[bool | None]()
    for number in np.random.default_rng(seed).permutation(len(examples)):
        seen[examples[number].cracked] += 1
        turns[number] = seen[examples[number].cracked]
    chosen = [examples[number] for number in sorted(sorted(turns, key=turns.__getitem__)[:count])]
    # A picture with a mask may give a tile of each class.
    _require_both(*(sum(example.cracked is not other for example in chosen) for other in (False, True)))
    return chosen


def read_tiles(examples: Iterable[Example]) -> Cases:
    found, errors = [], []
    for number, example in enumerate(examples):
        try:
            found += [(*labelled, example.fold(2**31), number) for labelled in _labelled_tiles(example)]
        except InputError as error:
            errors.append(str(error))
    if errors:
        listed = "\n  ".join(errors[:_ERRORS_SHOWN] + ["..."] * (len(errors) > _ERRORS_SHOWN))
        raise InputError(f"{len(errors)} of the pictures cannot be read; remove or replace:\n  {listed}")
    cracked_count = sum(cracked for _, cracked, *_ in found)
    _require_both(cracked_count, len(found) - cracked_count)
    return Cases(*map(np.array, zip(*found, strict=True)))


def _labelled_tiles(example: Example) -> Iterator[tuple[Grey, bool]]:
    """Of each class in the picture, the tile that looks most like a crack.

    A label on a whole picture does not say where the crack is. Clean tiles are picked by the same rule, so
    that the picking teaches nothing.
    """
    grey, mask = example.read()
    tiles = tile_windows(grey)
    places = (np.ones(len(tiles)), np.zeros(len(tiles))) if mask is None else tile_truth(mask)
    for cracked, place in zip((True, False), places, strict=True):
        if place.any():
            yield at_tile_size(max((tiles[at] for at in np.flatnonzero(place)), key=_darkest_lines)), cracked


def _darkest_lines(tile: Grey) -> float:
    depths = cv2.morphologyEx(tile, cv2.MORPH_BLACKHAT, _WIDEST_CRACK)
    return cv2.norm(depths, cv2.NORM_L2)


def _require_both(cracked_count: int, clean_count: int) -> None:
    if min(cracked_count, clean_count) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"too few pictures: {cracked_count} cracked and {clean_count} clean; "
            f"this method needs at least {FEWEST_OF_A_CLASS} in each of crack/ and clean/"
        )
