"""Cuts a record down to fit in one message. The log keeps it whole."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from edge.records.result import Record, to_json

TOLERANCES_PX = (1, 4, 16)
MOST_PATHS = 200  # of one crack, so that no single crack can fill a message


def fit(record: Record, room_bytes: int) -> bytes | None:
    """The record as JSON, as whole as there is room for. None if even its bare facts do not fit."""
    return next(
        (text.encode() for text in _ever_smaller(record, room_bytes) if len(text) <= room_bytes), None
    )


def _ever_smaller(record: Record, room_bytes: int) -> Iterator[str]:
    yield to_json(record)
    record = record | {"thinned": True}
    for tolerance_px in TOLERANCES_PX:
        record["cracks"] = [_simplified(crack, tolerance_px) for crack in record["cracks"]]
        yield to_json(record)
    record["tiles"] = record["tiles"] | {"brisque": None}
    if record.get("thermal"):
        record["thermal"] = record["thermal"] | {"findings": []}
    yield to_json(record)
    cracks = sorted(record["cracks"], key=lambda crack: (crack["max_width_px"] or 0, crack["length_px"]))
    kept = record["cracks"] = []
    room_bytes -= len(to_json(record))
    for crack in reversed(cracks):  # the widest first
        crack = crack | {key: crack[key][:MOST_PATHS] for key in ("paths_px", "widths_px")}
        room_bytes -= len(to_json(crack)) + 1
        if room_bytes < 0:
            break
        kept.append(crack)
    yield to_json(record)


def _simplified(crack: dict[str, Any], tolerance_px: float) -> dict[str, Any]:
    paths, widths = [], []
    for path, path_widths in zip(crack["paths_px"], crack["widths_px"], strict=True):
        kept = _corners(path, tolerance_px)
        paths.append([path[index] for index in kept])
        widths.append([path_widths[index] for index in kept])
    return crack | {"paths_px": paths, "widths_px": widths}


def _corners(path: list[list[float]], tolerance_px: float) -> list[int]:
    """The indices of the points that keep the path within this distance of itself."""
    if len(path) <= 2:
        return list(range(len(path)))
    points = np.array(path, np.float32)
    corners = cv2.approxPolyDP(points, tolerance_px, closed=False).astype(np.float32)
    is_corner = np.isin(
        points.view(np.int64).ravel(), corners.view(np.int64).ravel()
    )  # a point as one number
    is_corner[[0, -1]] = True
    return np.flatnonzero(is_corner).tolist()
