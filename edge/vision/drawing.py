"""The overlay: a frame's record, drawn on its picture."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.crack import grade_text, max_width_text
from edge.records.tiles import IGNORED, UNJUDGED

Picture = NDArray[np.uint8]  # BGR
Colour = tuple[int, int, int]

_RED, _AMBER, _GREY, _WHITE = (40, 30, 235), (0, 176, 255), (70, 70, 70), (255, 255, 255)
_BLUE = (225, 140, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_MAX_LABELS, _MAX_THERMAL_LABELS = 20, 3
_THERMAL_WIDTH_PX = 2


def draw_overlay(picture: Picture, record: dict[str, Any]) -> None:
    """Draws in place: cracks outlined in red, unjudged tiles crossed in amber, ignored ones in grey."""
    _shade_tiles(picture, record["tiles"], _stroke_px(picture))
    draw_findings(picture, record)


def draw_findings(picture: Picture, record: dict[str, Any]) -> None:
    """The cracks; and in blue the edge of the temperature field, and the lines that only it shows."""
    stroke_px = _stroke_px(picture)
    if (thermal := record.get("thermal")) and thermal["box_px"]:
        left, top, right, bottom = map(round, thermal["box_px"])
        cv2.rectangle(picture, (left, top), (right, bottom), _BLUE, stroke_px)
        lines = [line | {"max_width_px": _THERMAL_WIDTH_PX} for line in thermal["findings"]]
        _outline(picture, lines, _BLUE, stroke_px)
        for line in lines[:_MAX_THERMAL_LABELS]:
            draw_label(picture, line, f"thermal only {line['contrast_c']:+.1f} C", _BLUE, stroke_px)
    _outline(picture, record["cracks"], _RED, stroke_px)
    for crack in sorted(record["cracks"], key=lambda crack: crack["length_px"])[-_MAX_LABELS:]:
        contrast_c = crack.get("thermal_contrast_c")
        words = [max_width_text(crack), grade_text(crack), contrast_c is not None and f"{contrast_c:+.1f} C"]
        draw_label(picture, crack, " ".join(word for word in words if word), _RED, stroke_px)


def _stroke_px(picture: Picture) -> int:
    """Stays visible when the picture is fitted to a screen."""
    return max(1, round(max(picture.shape) / 1400))


def _shade_tiles(picture: Picture, tiles: dict[str, Any], stroke_px: int) -> None:
    size_px = tiles["size"]
    for row, marks in enumerate(tiles["rows"]):
        for column, mark in enumerate(marks):
            if colour := {UNJUDGED: _AMBER, IGNORED: _GREY}.get(mark):
                tile = picture[row * size_px :, column * size_px :][:size_px, :size_px]
                tile[:] = tile * 0.7 + np.multiply(colour, 0.3)
                right, bottom = tile.shape[1] - 1, tile.shape[0] - 1
                cv2.rectangle(tile, (0, 0), (right, bottom), colour, stroke_px)
                cv2.line(tile, (0, bottom), (right, 0), colour, stroke_px, cv2.LINE_AA)


def _outline(picture: Picture, cracks: list[dict[str, Any]], colour: Colour, stroke_px: int) -> None:
    """An outline leaves the crack itself in view, so that the finding can be checked."""
    band = np.zeros(picture.shape[:2], np.uint8)
    for crack in cracks:
        paths = [np.rint(path).astype(np.int32) for path in crack["paths_px"]]
        cv2.polylines(band, paths, False, (255,), round(crack["max_width_px"]) + 6 + 4 * stroke_px)
    outlines, _ = cv2.findContours(band, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(picture, outlines, -1, colour, stroke_px, cv2.LINE_AA)


def draw_label(picture: Picture, crack: dict[str, Any], text: str, colour: Colour, stroke_px: int) -> None:
    text = text.replace("±", "+/-")  # ASCII font
    size, margin_px = 0.5 * stroke_px, 4 * stroke_px
    (width_px, height_px), _ = cv2.getTextSize(text, _FONT, size, stroke_px)
    box_px = np.array([width_px, height_px]) + 2 * margin_px
    longest = max(crack["paths_px"], key=len)
    beside = np.add(longest[len(longest) // 2], crack["max_width_px"] / 2 + 3 * margin_px)
    left, top = (int(v) for v in np.maximum(np.minimum(beside, picture.shape[1::-1] - box_px), 0))
    cv2.rectangle(picture, (left, top), (left + int(box_px[0]), top + int(box_px[1])), colour, cv2.FILLED)
    baseline = (left + margin_px, top + margin_px + height_px)
    cv2.putText(picture, text, baseline, _FONT, size, _WHITE, stroke_px, cv2.LINE_AA)
