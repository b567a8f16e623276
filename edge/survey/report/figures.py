"""A picture with lines, labels and a scale bar over it. These stay vectors, so they print sharp."""

import base64
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.pictures.jpeg import encode_jpeg
from edge.pictures.reducing import reduced
from edge.records.scale import Scale

WIDTH = 1000  # of every figure, in its own units
_QUALITIES = (82, 70, 55, 40, 25)
_BAR_SHARE = 0.3  # of the picture's width, at most

Picture = NDArray[np.uint8]
Box = tuple[int, int, int, int]  # left, top, width, height


class Label(NamedTuple):
    x: int
    y: int
    text: str


class Bar(NamedTuple):
    length: float
    text: str


@dataclass
class Figure:
    """Shows the part `box_px` of a picture, as large as fits into WIDTH × `height`."""

    box_px: Box
    height: int
    picture: str = ""  # a data URL
    paths: list[tuple[str, str]] = field(default_factory=list)  # CSS class and SVG path data
    labels: list[Label] = field(default_factory=list)
    ring: tuple[int, int, int] | None = None  # x, y and radius
    bar: Bar | None = None

    @property
    def units_per_px(self) -> float:
        return min(WIDTH / self.box_px[2], self.height / self.box_px[3])

    @property
    def size(self) -> tuple[int, int]:
        return round(self.box_px[2] * self.units_per_px), round(self.box_px[3] * self.units_per_px)

    def place(self, points_px: ArrayLike) -> NDArray[np.int32]:
        points = np.reshape(points_px, (-1, 2)) + 0.5 - self.box_px[:2]
        return np.asarray(np.rint(points * self.units_per_px), np.int32)

    def draw(self, style: str, lines_px: list[ArrayLike], *, closed: bool = False) -> None:
        lines = (cv2.approxPolyDP(self.place(line), 1.5, closed).ravel() for line in lines_px)
        self.paths.append((style, "".join(f"M{' '.join(map(str, line))}{'Z' * closed}" for line in lines)))

    def label(self, at_px: ArrayLike, text: str, font_size: int) -> None:
        """Left out if it would cover an earlier one."""
        (x, y), width = self.place(at_px)[0].tolist(), label_width(text, font_size)
        x, y = max(min(x + font_size // 2, self.size[0] - width), 0), min(max(y, font_size), self.size[1] - 4)
        add_label(self.labels, Label(x, y, text), font_size)

    def add_bar(self, scale: Scale | None, at_px: ArrayLike) -> None:
        """True across the picture at this point: on a slanting surface the scale varies."""
        per_px = 1.0
        if scale:
            left, right = scale.to_mm(np.add(at_px, [(-0.5, 0), (0.5, 0)]))
            per_px = math.dist(left, right)
        length = round_length(self.box_px[2] * per_px * _BAR_SHARE)
        text = bar_text(length) if scale else f"{length:g} px"
        self.bar = Bar(round(length / per_px * self.units_per_px, 1), text)


def label_width(text: str, font_size: int) -> int:
    return round(0.62 * font_size * len(text))


def add_label(labels: list[Label], new: Label, font_size: int) -> bool:
    """False if it would cover another."""
    right = new.x + label_width(new.text, font_size)
    for x, y, text in labels:
        if abs(y - new.y) < 1.1 * font_size and x < right and new.x < x + label_width(text, font_size):
            return False
    labels.append(new)
    return True


def round_length(most: float) -> float:
    """The longest of 1, 2, 5, 10, ... that is no longer."""
    decade = 10.0 ** math.floor(math.log10(most))
    return decade * max(step for step in (1, 2, 5) if step == 1 or step * decade <= most)


def bar_text(length_mm: float) -> str:
    return f"{length_mm:g} mm" if length_mm < 1000 else f"{length_mm / 1000:g} m"


def embedded(picture: Picture, longest_px: int, most_bytes: int) -> str:
    """Reduced and compressed to fit, since rough concrete takes several times the room of smooth."""
    # Skipping pixels first makes a large frame several times quicker to reduce.
    step = max(max(picture.shape[:2]) // (4 * longest_px), 1)
    picture = reduced(np.ascontiguousarray(picture[::step, ::step]), longest_px)
    for quality in _QUALITIES:
        if len(jpeg := encode_jpeg(picture, quality)) <= most_bytes:
            break
    return data_url("image/jpeg", jpeg)


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
