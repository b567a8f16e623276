"""The columns of cracks and of frames, which spreadsheets and GeoJSON share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from edge.records.result import Record
from edge.store import merges
from edge.survey.exports.job import Job

Row = list[Any]


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    rows: Callable[[Job], Iterator[Row]]


_OF_FINDING = (
    *("number", "element", "severity", "severity_from", "severity_to"),
    *("max_width_mm", "max_width_uncertainty_mm", "width_mm", "width_uncertainty_mm", "width_under_mm"),
    *("length_mm", "max_width_px", "width_px", "length_px", "pattern", "orientation_deg", "light_filled"),
    *("confidence", "doubtful", "review", "note", "sighting_count", "widest_x_px", "widest_y_px", "source"),
    *("latitude", "longitude", "x_m", "y_m", "chainage_m", "picture", "frame_id", "id"),
)
_OF_POSITION = ("latitude", "longitude", "altitude_m", "x_m", "y_m", "z_m", "chainage_m")
_OF_RECORD = (
    *("survey", "number", "element", "source", "captured_at", "verdict", "crack_count", "coverage"),
    *("finest_crack_mm", "finest_crack_px", "mm_per_px", "scale_source", "severity_table"),
    *("picture_width_px", "picture_height_px", "device", "model", "calibration", "picture"),
)


def _crack_rows(job: Job) -> Iterator[Row]:
    cells = attrgetter(*_OF_FINDING)
    for survey in job.surveys:
        surfaces = {surface["id"]: surface["number"] for surface in merges.surfaces(job.db, survey)}
        query = "SELECT id FROM frames WHERE survey = ? AND simulated"
        simulated = {frame_id for (frame_id,) in job.db.execute(query, [survey])}
        for crack in job.cracks(survey):
            yield [survey, *cells(crack), surfaces.get(crack.surface_id), int(crack.frame_id in simulated)]


def _frame_rows(job: Job) -> Iterator[Row]:
    for survey in job.surveys:
        yield from map(_frame_row, job.frames(survey))


def _frame_row(record: Record) -> Row:
    position, thermal = record["position"] or {}, record.get("thermal")
    return [
        *(record[key] for key in _OF_RECORD),
        *(position.get(key) for key in _OF_POSITION),
        " ".join(record["tiles"]["unjudged"]),
        " ".join(record["flags"]),
        thermal["finding_count"] if thermal else None,
        int(record["simulated"]),
        record["frame"],
    ]


CRACKS = Table("cracks", ("survey", *_OF_FINDING, "surface", "simulated"), _crack_rows)
FRAMES = Table(
    "frames",
    (*_OF_RECORD, *_OF_POSITION, "not_judged_because", "flags", "thermal_findings", "simulated", "id"),
    _frame_rows,
)
