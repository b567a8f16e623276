"""A picture with its cracks, as the viewer draws it: a frame, or a merged surface."""

import json
from itertools import islice

from sqlite_utils import Database

from edge.errors import InputError
from edge.records.crack import width_text
from edge.records.result import Record
from edge.records.thermal import thermal_text
from edge.records.tiles import ADVICE
from edge.store import merges, reviews
from edge.survey.findings import EVERY_REVIEW, Finding, Selection, survey_cracks
from edge.survey.geometry import on_surface, sightings_of
from edge.survey.scope import merge_state
from edge.survey.viewer.lists import Row

MOST_CRACKS_DRAWN = 2000


def listed(finding: Finding) -> Row:
    row = finding._asdict()
    return row | {"width_text": width_text(row)}


def logged(db: Database, frame_id: str) -> Row:
    query = "SELECT number, survey, picture, record FROM frames WHERE id = ?"
    for row in db.query(query, [frame_id]):
        return {**json.loads(row.pop("record")), **row}
    raise InputError(f"the log holds no frame {frame_id!r}")


def findings_in(db: Database, frame_id: str) -> list[Finding]:
    selection = Selection(reviews=EVERY_REVIEW, frame_id=frame_id)
    return list(survey_cracks(db, logged(db, frame_id)["survey"], selection))


def frame_sheet(db: Database, frame_id: str) -> Record:
    """Each crack is a finding, with `here`: its sightings in this frame, widest first."""
    own = logged(db, frame_id)
    record = own | (reviews.reviewed_record(db, frame_id) or {}) | {"picture": own["picture"]}
    sightings = {crack["id"]: crack for crack in record["cracks"]}
    record["cracks"] = []
    for finding in findings_in(db, frame_id):
        views = sightings_of(db, finding)
        here = [sightings[sighting_id] for seen_in, sighting_id in views if seen_in == frame_id]
        here.sort(key=lambda piece: (piece["max_width_mm"] or 0, piece["max_width_px"]), reverse=True)
        record["cracks"].append(listed(finding) | {"here": here, "views": _frames(db, views)})
    record["advice"] = [ADVICE.get(reason, reason) for reason in record["tiles"]["unjudged"]]
    record["thermal_text"] = thermal_text(record["thermal"]) if "thermal" in record else None
    return record


def surfaces(db: Database, survey: str, limit: int) -> list[Row]:
    """Those of several frames come first."""
    rows = merges.surfaces(db, survey, among=merge_state(db, survey).surface_ids)
    rows.sort(key=lambda surface: surface["frame_count"] == 1)
    query = """SELECT frame_id, source FROM placements JOIN frames ON frames.id = frame_id
               WHERE surface_id = :id LIMIT 1"""
    return [
        surface | {"holes": len(surface["holes"])} | next(db.query(query, surface))
        for surface in rows[:limit]
    ]


def surface_sheet(db: Database, survey: str, surface_id: str) -> Row:
    """Shaped as a frame's, with the whole of each crack as its one sighting."""
    surface = next(iter(merges.surfaces(db, survey, among=[surface_id])), None)
    if surface is None:
        raise InputError("that surface is gone: the survey has been merged again")
    found = survey_cracks(db, survey, Selection(reviews=EVERY_REVIEW, surface_id=surface_id))
    cracks = [
        listed(finding) | {"here": [on_surface(db, finding)], "views": _frames(db, sightings_of(db, finding))}
        for finding in islice(found, MOST_CRACKS_DRAWN)
    ]
    return surface | {"cracks": cracks, "cracks_left_out": sum(1 for _ in found)}


def _frames(db: Database, views: list[tuple[str, str]]) -> list[Row]:
    query = "SELECT id AS frame_id, number AS frame_number FROM frames WHERE id = ?"
    rows = [row for frame_id in dict(views) for row in db.query(query, [frame_id])]
    return sorted(rows, key=lambda row: row["frame_number"])
