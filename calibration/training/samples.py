"""Training pictures: real and drawn cracks, on real and drawn surfaces, among clutter, through a camera."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from calibration.datasets import Example
from calibration.training.camera import photograph
from calibration.training.fractures import add_fracture
from calibration.training.labels import CRACK, SOUND, UNSURE, Labelled, label_pixels
from calibration.training.textures import aggregate, grit, roughness
from edge.records.arrays import Floats, Grey
from edge.records.tiles import TILE_PX
from edge.synthetic.clutter import PAINTERS, Painter, marks
from edge.synthetic.noise import log_uniform

Shelves = list[list[Labelled]]

_WEAR = (marks.scratches, marks.gouges, marks.board_grain)
_ROUGHEST_WORN = 0.045  # bare sand and gravel keep no fine mark, so a fine line on them is a crack


class Sampler:
    """Draws from each labelled folder about equally, however many pictures it holds."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self._pictures = [(example.folder, label_pixels(example)) for example in examples]
        self._shelve()

    @property
    def photographs(self) -> list[Labelled]:
        return [picture for _, picture in self._pictures]

    def relabel(self, change: Callable[[Labelled], Labelled]) -> None:
        self._pictures = [(folder, change(picture)) for folder, picture in self._pictures]
        self._shelve()

    def _shelve(self) -> None:
        shelves: dict[tuple[str, object], list[Labelled]] = defaultdict(list)
        for folder, picture in self._pictures:
            kind = (
                "sound"
                if not picture.labels.any()
                else "traced"
                if picture.labels.max() == CRACK
                else "vague"
            )
            shelves[kind, folder].append(picture)
        self._sound, self._traced, self._vague = (
            [shelf for (its_kind, _), shelf in shelves.items() if its_kind == kind]
            for kind in ("sound", "traced", "vague")
        )

    def draw(self, rng: Generator, size_px: int, cracked: bool) -> Labelled:
        choice = rng.random()
        if cracked and choice < 0.05 and self._vague:
            return uncut(rng, _pick(rng, self._vague), size_px)
        real_crack = cracked and choice < 0.5 and bool(self._traced)
        if real_crack:
            picture, labels = cut(rng, _pick(rng, self._traced), size_px)
            if rng.random() < 0.45 and labels.max() == CRACK:
                depth = 1 - picture[labels == CRACK].mean() / (picture.mean() + 1)
                picture *= self.surface(rng, size_px, strongest=max(0.65 * depth, 0.01)) / 128
        else:
            picture, labels = self.surface(rng, size_px), np.zeros((size_px, size_px), np.uint8)
            picture *= rng.uniform(0.5, 1.6)
            if cracked:
                add_fracture(rng, picture, labels)
        # Cracked or not, a picture gets the same clutter, or clutter would come to mean "no crack".
        clutter = rng.choice([0.3, 1, 2.5], p=[0.35, 0.4, 0.25])
        add_clutter(rng, picture, labels, rng.poisson(clutter * (0.7 if real_crack else 1)))
        return Labelled(photograph(rng, picture, 0.5 if real_crack else 1), labels)

    def whole(self, rng: Generator, cracked: bool) -> Labelled:
        """A real picture as it came, or a drawn one where the folders hold none of this kind."""
        shelves = (self._vague if rng.random() < 0.15 else self._traced) if cracked else self._sound
        return _pick(rng, shelves) if shelves else self.draw(rng, TILE_PX, cracked)

    def surface(self, rng: Generator, size_px: int, strongest: float = 0.4) -> Floats:
        """Sound surface with a mean of 128, and a relative spread of at most `strongest`."""
        if self._sound and rng.random() < 0.7:
            picture = cut(rng, _pick(rng, self._sound), size_px)[0]
        else:
            picture = aggregate(rng, size_px)
        if rng.random() < 0.2:
            picture *= grit(rng, size_px)
        mean, spread = (float(value.item()) for value in cv2.meanStdDev(picture))
        gain = min(log_uniform(rng, 0.7, 2.2) / (mean + 1), strongest / (spread + 1e-3))
        return np.asarray(np.maximum(128 + (picture - mean) * (128 * gain), 4))


def _pick(rng: Generator, shelves: Shelves) -> Labelled:
    """Shelves are weighed by the fourth root of their area, but a few stray pictures get no large share."""
    areas_mp = np.array([len(shelf) * shelf[0].grey.size for shelf in shelves]) / 1e6
    weights = areas_mp**0.25 * np.minimum(areas_mp / 5, 1)
    shelf = shelves[rng.choice(len(shelves), p=weights / weights.sum())]
    return shelf[rng.integers(len(shelf))]


def uncut(rng: Generator, source: Labelled, size_px: int) -> Labelled:
    """For a picture with a crack somewhere, which a cut might miss."""
    whole = cv2.resize(source.grey, (size_px, size_px), interpolation=cv2.INTER_AREA)
    grey = photograph(rng, whole.astype(np.float32), 0.3)
    return Labelled(grey, np.full_like(grey, UNSURE))


def cut(rng: Generator, source: Labelled, size_px: int) -> tuple[Floats, Grey]:
    """A turned and rescaled square. Beyond its edges the source is mirrored."""
    grey, labels = source.grey, source.labels
    zoom = 1.0 if rng.random() < 0.3 else log_uniform(rng, 0.45, 1.8)
    if zoom < 0.8:
        grey = np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        labels = np.asarray(cv2.resize(cv2.dilate(labels, np.ones((2, 2))), grey.shape[::-1], None, 0, 0, 6))
        zoom *= 2
    sides_px = np.array(grey.shape[::-1])
    slack_px = np.maximum(sides_px - size_px / zoom, 0) / 2 + 10
    centre = (sides_px / 2 + rng.uniform(-1, 1, 2) * slack_px).round()
    turn = cv2.getRotationMatrix2D(tuple(centre), rng.uniform(0, 360) * (rng.random() < 0.4), zoom)
    turn[0] *= 1 if rng.random() < 0.75 else rng.uniform(0.65, 1)  # seen at a slant
    turn[:, 2] += size_px // 2 - turn @ (*centre, 1)
    size, mirror = (size_px, size_px), cv2.BORDER_REFLECT
    picture = cv2.warpAffine(grey, turn, size, flags=cv2.INTER_CUBIC, borderMode=mirror).astype(np.float32)
    return picture, np.asarray(cv2.warpAffine(labels, turn, size, flags=cv2.INTER_NEAREST, borderMode=mirror))


def add_clutter(
    rng: Generator, picture: Floats, labels: Grey, count: int, painters: Sequence[Painter] = PAINTERS
) -> None:
    if count and roughness(picture, 2) > _ROUGHEST_WORN:
        painters = [painter for painter in painters if painter not in _WEAR]
    for index in rng.integers(len(painters), size=count):
        hidden = painters[index](rng, picture)
        if hidden is not None:
            labels[(hidden > 0.5) & (labels != SOUND)] = UNSURE
