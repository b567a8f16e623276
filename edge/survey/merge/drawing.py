"""A surface's mosaic with its cracks and holes drawn on it."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge.pictures import decode_colour
from edge.pictures.jpeg import encode_jpeg
from edge.records.crack import max_width_text
from edge.store.merges import Row
from edge.vision.drawing import Picture, draw_label

_RED, _BLUE, _AMBER, _BROWN = (40, 30, 235), (220, 130, 40), (0, 176, 255), (0, 110, 190)
_MOST_LABELS = 40


def draw_mosaic(surface: Row) -> Picture:
    """Cracks in red, doubtful ones in blue, and what must be retaken in amber."""
    picture = decode_colour(surface["mosaic"], f"the mosaic of surface {surface['number']}").copy()
    zoom = picture.shape[1] / surface["width_px"]
    stroke_px = max(1, round((picture.shape[0] * picture.shape[1]) ** 0.5 / 1100))

    def placed(points_px: Any) -> Any:
        return np.rint(np.multiply(points_px, zoom)).astype(np.int32)

    outlines = [placed(hole["outline_px"]) for hole in surface["holes"]]
    shaded = picture.copy()
    for outline in outlines:
        cv2.fillPoly(shaded, [outline], _AMBER)
    cv2.addWeighted(picture, 0.65, shaded, 0.35, 0, picture)
    cv2.polylines(picture, outlines, True, _AMBER, stroke_px, cv2.LINE_AA)
    cracks = sorted((c for c in surface["cracks"] if not c["rejected"]), key=lambda crack: crack["length_px"])
    for crack in cracks:
        colour = _BLUE if crack["doubtful"] else _RED
        cv2.polylines(
            picture, list(map(placed, crack["paths_px"])), False, colour, stroke_px + 1, cv2.LINE_AA
        )
    for crack in [crack for crack in cracks if not crack["doubtful"]][-_MOST_LABELS:]:
        line = {"paths_px": list(map(placed, crack["paths_px"])), "max_width_px": 0}
        draw_label(picture, line, f"C{crack['number']} {max_width_text(crack)}", _RED, stroke_px)
    for hole in surface["holes"][:_MOST_LABELS]:
        spot = {"paths_px": [[placed(hole["centre_px"])]], "max_width_px": 0}
        draw_label(picture, spot, "retake", _BROWN, stroke_px)
    return picture


def save_mosaics(surfaces: list[Row], folder: Path) -> dict[str, Path]:
    """Replaces those of an earlier merge. Returns the file of each surface that has one, by id."""
    saved = {}
    for surface in surfaces:
        if surface["mosaic"]:
            folder.mkdir(parents=True, exist_ok=True)
            saved[surface["id"]] = file = folder / f"surface-{surface['number']}.jpg"
            file.write_bytes(encode_jpeg(draw_mosaic(surface), 90))
    for file in set(folder.glob("surface-*.jpg")) - set(saved.values()):
        file.unlink()
    return saved
