"""Cuts a record down to fit in one message. The log keeps it whole."""

from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import numpy as np

from edge.records.result import Record, cracks_json, record_json

Crack = dict[str, Any]

FINE_TOLERANCES_PX, COARSE_TOLERANCE_PX = (1, 4), 16
MOST_PATHS = 200  # of one crack, so that no single crack can fill a message


def fit(record: Record, room_bytes: int) -> bytes | None:
    """The record as JSON, as whole as there is room for. None if even its bare facts do not fit."""
    return next(
        (text.encode() for text in _ever_smaller(record, room_bytes) if len(text) <= room_bytes), None
    )


def _ever_smaller(record: Record, room_bytes: int) -> Iterator[str]:
    yield record_json(record)
    cracks, record = record["cracks"], record | {"thinned": True}
    bare = record | {"tiles": record["tiles"] | {"brisque": None}}
    if record.get("thermal"):
        bare["thermal"] = record["thermal"] | {"findings": []}
    for tolerance_px in FINE_TOLERANCES_PX:
        fine = _as_many_as_fit((_simplified(crack, tolerance_px) for crack in cracks), record, room_bytes)
        if len(fine) == len(cracks):
            yield record_json(record | {"cracks": fine})
    coarse = _as_many_as_fit((_simplified(crack, COARSE_TOLERANCE_PX) for crack in cracks), bare, room_bytes)
    if len(coarse) == len(cracks):
        yield from (record_json(rest | {"cracks": coarse}) for rest in (record, bare))
    sizes = [(crack["max_width_px"] or 0, crack["length_px"]) for crack in cracks]
    widest_first = sorted(range(len(cracks)), key=sizes.__getitem__)[::-1]
    least = (
        _first_paths(coarse[n])
        if n < len(coarse)
        else _simplified(_first_paths(cracks[n]), COARSE_TOLERANCE_PX)
        for n in widest_first
    )
    yield record_json(bare | {"cracks": _as_many_as_fit(least, bare, room_bytes)})


def _as_many_as_fit(cracks: Iterable[Crack], record: Record, room_bytes: int) -> list[Crack]:
    """Stops at the first that does not, so the work is bounded by the message and not by the frame."""
    room_bytes -= len(record_json(record | {"cracks": []})) - 1  # the last needs no comma
    kept = []
    for crack in cracks:
        room_bytes -= len(cracks_json(crack)) + 1
        if room_bytes < 0:
            break
        kept.append(crack)
    return kept


def _first_paths(crack: Crack) -> Crack:
    return crack | {key: crack[key][:MOST_PATHS] for key in ("paths_px", "widths_px")}


def _simplified(crack: Crack, tolerance_px: float) -> Crack:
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
    corners = cv2.approxPolyDP(points, tolerance_px, closed=False)
    wanted, every = (each.view(np.int64).ravel().tolist() for each in (corners, points))  # a number a point
    index_of = dict(zip(every, range(len(path)), strict=True))
    return sorted({0, *map(index_of.__getitem__, wanted), len(path) - 1})
