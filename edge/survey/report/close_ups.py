"""Two pictures of a crack: its whole frame, and its widest point."""

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sqlite_utils import Database

from edge.errors import InputError
from edge.pictures import decode_colour
from edge.records.result import Record
from edge.records.scale import Scale
from edge.store import merges, pictures
from edge.store.reviews import reviewed_record
from edge.survey.extent import frame_outline_px
from edge.survey.findings import Finding
from edge.survey.report.coverage import Surface
from edge.survey.report.figures import Box, Figure, Picture, embedded
from edge.survey.report.schedule import Entry

PIXELS_AT_ONCE = 64_000_000  # each thread holds a whole picture
_HEIGHT = 750
_LEAST_DETAIL_PX, _DETAIL_PER_WIDTH = 320, 12
# The longest side in pixels, and the bytes. 200 of each come to 15 MB in the page.
_OVERVIEW, _DETAIL = (400, 18_000), (480, 36_000)


@dataclass
class CloseUp:
    entry: Entry
    finding: Finding
    overview: Figure | None = None
    detail: Figure | None = None
    missing: str = ""  # why there are no pictures


def illustrate(db: Database, folder: Path, surfaces: dict[str, Surface], close_ups: list[CloseUp]) -> None:
    by_frame: dict[str, list[CloseUp]] = defaultdict(list)
    for close_up in close_ups:
        by_frame[close_up.finding.frame_id].append(close_up)
    homographies = {
        placement["frame_id"]: placement["homography"]
        for surface_id in {close_up.finding.surface_id for close_up in close_ups}
        if surface_id
        for placement in merges.placements(db, surface_id)
    }
    largest_px = 1
    for frame_id, own in by_frame.items():
        record = reviewed_record(db, frame_id)
        assert record is not None
        largest_px = max(largest_px, record["picture_width_px"] * record["picture_height_px"])
        scale = _scale(record, surfaces.get(own[0].finding.surface_id or ""), homographies)
        for close_up in own:
            _lay_out(close_up, record, scale)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, PIXELS_AT_ONCE // largest_px) or 1) as threads:
        list(threads.map(lambda own: _add_pictures(folder, own), by_frame.values()))


def _scale(record: Record, surface: Surface | None, homographies: dict[str, list[float]]) -> Scale | None:
    """That by which the crack was measured: a merged frame may have its scale from its neighbours."""
    own = Scale.from_record(record["scale"]) if record["scale"] else None
    if not (surface and surface["mm_per_px"]):
        return own
    mm_per_px = surface["mm_per_px"]
    to_mm = np.diag([mm_per_px, mm_per_px, 1]) @ np.reshape(homographies[record["frame"]], (3, 3))
    return Scale("surface", mm_per_px, lens=own.lens if own else None, homography=tuple(to_mm.flat))


def _lay_out(close_up: CloseUp, record: Record, scale: Scale | None) -> None:
    crack = next(crack for crack in record["cracks"] if crack["id"] == close_up.finding.sighting_id)
    size_px = record["picture_width_px"], record["picture_height_px"]
    widest_px, width_px = crack["max_width_at_px"] or crack["paths_px"][0][0], crack["max_width_px"] or 0

    close_up.detail = detail = Figure(_box_around(widest_px, width_px, size_px), _HEIGHT)
    x, y = detail.place(widest_px)[0].tolist()
    detail.ring = x, y, round(width_px * detail.units_per_px / 2) + 60
    detail.add_bar(scale, widest_px)

    close_up.overview = overview = Figure((0, 0, *size_px), _HEIGHT)
    overview.draw("crack", crack["paths_px"])
    overview.draw("window", [frame_outline_px(*detail.box_px[2:]) + detail.box_px[:2]], closed=True)
    overview.add_bar(scale, widest_px)


def _box_around(centre_px: list[float], crack_width_px: float, size_px: tuple[int, int]) -> Box:
    wanted_px = max(_LEAST_DETAIL_PX, _DETAIL_PER_WIDTH * crack_width_px) * np.array([1, 0.75])
    sides = np.minimum(wanted_px, size_px).astype(int)
    left, top = np.clip(np.subtract(centre_px, sides / 2), 0, size_px - sides).astype(int).tolist()
    return left, top, int(sides[0]), int(sides[1])


def _add_pictures(folder: Path, close_ups: list[CloseUp]) -> None:
    figures = [(one.overview, one.detail) for one in close_ups if one.overview and one.detail]
    try:
        picture = _read(folder, close_ups[0].finding.picture, figures[0][0].box_px[2:])
    except InputError as error:
        for close_up in close_ups:
            close_up.missing = str(error)
        return
    whole = embedded(picture, *_OVERVIEW)
    for overview, detail in figures:
        left, top, width, height = detail.box_px
        overview.picture = whole
        detail.picture = embedded(picture[top : top + height, left : left + width], *_DETAIL)


def _read(folder: Path, name: str | None, size_px: tuple[int, int]) -> Picture:
    """Its errors go into the report, so they name no folder of this computer."""
    if not name:
        raise InputError("The log holds no picture of this frame.")
    try:
        picture = decode_colour(pictures.locate(folder, name).read_bytes(), name)
    except FileNotFoundError as error:
        raise InputError("The picture is missing from the data folder.") from error
    except (InputError, OSError) as error:
        raise InputError("The picture's file cannot be read.") from error
    if picture.shape[1::-1] != size_px:
        raise InputError("The picture's file is not the one that was analysed.")
    return picture
