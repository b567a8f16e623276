"""A frame as registration sees it: reduced, with its features.

Points in a frame are in units: the centre is (0, 0), and the longer side runs from -1 to 1.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.pictures import read_frame
from edge.pictures.jpeg import decode_jpeg, encode_jpeg
from edge.records.arrays import Floats, Grey
from edge.records.result import Record, to_json
from edge.records.scale import Scale
from edge.records.tiles import CLEAR, CRACKED, IGNORED
from edge.store import pictures
from edge.store.frames import GEOMETRY
from edge.survey.merge.warp import grid

WORKING_PIXELS = 500_000
FEATURES = 1500
_SMALLEST_SIDE_PX = 64


@dataclass(frozen=True, eq=False)
class View:
    record: Record

    @staticmethod
    def of(record: Record) -> "View":
        """Its cracks' paths are kept as text, in a sixth of the memory, until `unpacked`."""
        cracks = [crack | {key: to_json(crack[key]) for key in GEOMETRY} for crack in record["cracks"]]
        return View(record | {"cracks": cracks})

    @cached_property
    def size_px(self) -> Floats:
        return np.array([self.record["picture_width_px"], self.record["picture_height_px"]], float)

    @property
    def unit_px(self) -> float:
        return float(self.size_px.max()) / 2

    @property
    def half(self) -> Floats:
        """The bottom right corner, in units."""
        return self.size_px / 2 / self.unit_px

    @cached_property
    def scale(self) -> Scale | None:
        return Scale.from_record(self.record["scale"]) if self.record["scale"] else None

    @cached_property
    def marks(self) -> NDArray[np.str_]:
        return np.array([list(row) for row in self.record["tiles"]["rows"]])

    def to_units(self, points_px: Floats) -> Floats:
        return (points_px - (self.size_px - 1) / 2) / self.unit_px

    def to_px(self, points: Floats) -> Floats:
        return points * self.unit_px + (self.size_px - 1) / 2

    def holds(self, points: Floats, margin_px: float = 0) -> NDArray[np.bool_]:
        return np.asarray((np.abs(points) <= self.half - margin_px / self.unit_px).all(axis=-1))

    def marks_at(self, points: Floats) -> NDArray[np.str_]:
        """The mark of the tile nearest to each point."""
        tiles = (self.to_px(points) / self.record["tiles"]["size"]).clip(
            0, np.array(self.marks.shape[::-1]) - 1
        )
        return np.asarray(self.marks[tiles[:, 1].astype(int), tiles[:, 0].astype(int)])

    def spread(self, count: int) -> Floats:
        """count × count points, from edge to edge."""
        return grid(*np.linspace(-self.half, self.half, count).T)

    def outline(self) -> Floats:
        return self.spread(3)[[0, 1, 2, 5, 8, 7, 6, 3]]


@dataclass(frozen=True, eq=False)
class Look:
    """What is kept of a frame's picture: about 0.4 MB, whatever its size."""

    view: View
    jpeg: bytes
    size_px: Floats  # of the reduced picture
    points: Floats  # strongest first
    descriptors: NDArray[np.uint8]

    @property
    def pixel(self) -> float:
        """The side of a reduced pixel, in units."""
        return 2 / float(self.size_px.max())

    def grey(self) -> Grey:
        return decode_jpeg(self.jpeg, colour=False)

    def to_px(self, points: Floats) -> Floats:
        return (points / self.view.half + 1) / 2 * self.size_px - 0.5

    def to_units(self, points_px: Floats) -> Floats:
        return np.asarray(((points_px + 0.5) / self.size_px * 2 - 1) * self.view.half)


def unpacked(crack: dict[str, Any]) -> dict[str, Any]:
    return crack | {key: json.loads(crack[key]) for key in GEOMETRY}


def judged(marks: NDArray[np.str_]) -> NDArray[np.bool_]:
    return np.isin(marks, (CLEAR, CRACKED))


def look_at(view: View, folder: Path, picture: str | None) -> Look:
    """Raises InputError if the picture cannot be used."""
    if picture is None:
        raise InputError("its picture is not in this folder")
    grey = read_frame(pictures.locate(folder, picture)).grey
    if grey.shape[::-1] != tuple(view.size_px):
        raise InputError(f"{picture} is not the picture that was analysed")
    size_px = np.rint(view.size_px * min(1, (WORKING_PIXELS / grey.size) ** 0.5))
    if size_px.min() < _SMALLEST_SIDE_PX:
        raise InputError("its picture is too small")
    reduced = np.asarray(
        cv2.resize(grey, size_px.astype(int).tolist(), interpolation=cv2.INTER_AREA), np.uint8
    )
    points_px, descriptors = _features(reduced)
    points = ((points_px + 0.5) / size_px * 2 - 1) * view.half
    wanted = view.marks_at(points) != IGNORED
    return Look(view, encode_jpeg(reduced, 90), size_px, points[wanted], descriptors[wanted])


def _features(grey: Grey) -> tuple[Floats, NDArray[np.uint8]]:
    # With contrast made even, joints and shadows' edges cannot crowd out the surface's own grain.
    level = grey.astype(np.float32)
    detail = cv2.GaussianBlur(level, (0, 0), 0.8) - cv2.blur(level, (31, 31))
    even = cv2.convertScaleAbs(detail / (cv2.blur(np.abs(detail), (31, 31)) + 1), alpha=24, beta=128)
    sift = cv2.SIFT.create(FEATURES, 3, 0.02, 10, 1.6, cv2.CV_8U, True)
    keypoints, descriptors = sift.detectAndCompute(even, None)
    if not keypoints:
        return np.zeros((0, 2)), np.zeros((0, 128), np.uint8)
    order = np.argsort([-keypoint.response for keypoint in keypoints])[:FEATURES]
    return np.array([keypoints[index].pt for index in order]), np.asarray(descriptors, np.uint8)[order]
