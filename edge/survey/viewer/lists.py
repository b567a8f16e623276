"""What the viewer lists: surveys, frames, places and retakes. Each is one piece of work for `Log.read`."""

import json
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlite_utils import Database

from edge.records.tiles import ADVICE, CLEAR_COVERAGE
from edge.store import frames, merges
from edge.survey.findings import EVERY_REVIEW, Selection, tally_cracks
from edge.survey.scope import merge_state, survey_names, with_scope

Row = dict[str, Any]


class Page(BaseModel):
    limit: int = Field(100, ge=1, le=5000)


class FrameQuery(Page):
    order: Literal["worst", "logged", "newest"] = "worst"
    verdict: str | None = None
    element: str | None = None
    unscaled: bool = False
    text: str = ""


def _standing(value: str, ending: str = "") -> str:
    """SQL for a value over the cracks of the frame `f` that are not rejected."""
    own = "c.frame_id = f.frame_id"
    return f"""CASE WHEN reviewed
               THEN (SELECT {value} FROM reviewed_cracks c WHERE {own} AND review IS NOT 'rejected' {ending})
               ELSE (SELECT {value} FROM cracks c WHERE {own} {ending}) END"""


_WIDEST_MM = _standing("max(max_width_mm)")
_SEVERITY = _standing("severity", "ORDER BY max_width_mm DESC LIMIT 1")
_FRAME_ORDERS = {
    "worst": "max_width_mm DESC, max_width_px DESC, coverage, frame_number",
    "logged": "frame_number",
    "newest": "frame_number DESC",
}


def surveys(db: Database) -> list[Row]:
    return [summary(db, survey) for survey in survey_names(db)]


def summary(db: Database, survey: str) -> Row:
    query = f"""{with_scope(db)} SELECT element, verdict, count(*) AS frames,
                sum(mm_per_px IS NULL) AS unscaled, sum(simulated) AS simulated, max(logged_at) AS logged_at
                FROM scope GROUP BY 1, 2"""
    merge = merge_state(db, survey)
    return {
        "survey": survey,
        "frames": list(db.query(query, {"survey": survey})),
        "cracks": [tally._asdict() for tally in tally_cracks(db, survey, Selection(reviews=EVERY_REVIEW))],
        "merged": bool(merge.surface_ids),
        "stale": merge.stale,
    }


def frame_page(db: Database, survey: str, wanted: FrameQuery) -> list[Row]:
    query = f"""{with_scope(db)}
        SELECT frame_id, frame_number, source, element, verdict, coverage, {_standing("count(*)")} AS cracks,
               {_SEVERITY} AS severity, {_WIDEST_MM} AS max_width_mm,
               {_standing("max(width_under_mm)")} AS width_under_mm,
               {_standing("max(max_width_px)")} AS max_width_px
        FROM scope f
        WHERE verdict = coalesce(:verdict, verdict) AND element = coalesce(:element, element)
              AND (mm_per_px IS NULL OR NOT :unscaled)
              AND instr(lower('F' || frame_number || ' ' || source), lower(:text))
        ORDER BY {_FRAME_ORDERS[wanted.order]} LIMIT :limit"""
    return list(db.query(query, dict(wanted) | {"survey": survey}))


def places(db: Database, survey: str) -> Row:
    """Where the camera was for each frame. As columns and rows, since there may be tens of thousands."""
    query = f"""{with_scope(db)}
        SELECT frame_id, frame_number, verdict, {_SEVERITY} AS severity, {_WIDEST_MM} AS max_width_mm,
               latitude, longitude, x_m, y_m, chainage_m
        FROM scope f WHERE coalesce(latitude, x_m, chainage_m) IS NOT NULL"""
    cursor = db.execute(query, {"survey": survey})
    return {"columns": [column[0] for column in cursor.description], "rows": cursor.fetchall()}


def retakes(db: Database, survey: str, limit: int) -> Row:
    """Largest first: the holes in each merged surface, then the poor frames that no others make up for."""
    holding = merges.surfaces(db, survey, among=merge_state(db, survey).surface_ids)
    joined = [surface for surface in holding if surface["frame_count"] > 1]
    holes = [
        hole | {"surface_id": surface["id"], "surface_number": surface["number"], "index": index}
        for surface in joined
        for index, hole in enumerate(surface["holes"])
    ]
    holes.sort(key=lambda hole: -hole["area_px"])
    query = f"""{with_scope(db)} SELECT frame_id, frame_number, source, element, coverage, surface_id
                FROM scope WHERE coverage < {CLEAR_COVERAGE} ORDER BY coverage, frame_number"""
    covered = {surface["id"] for surface in joined}
    poor = [row for row in db.query(query, {"survey": survey}) if row.pop("surface_id") not in covered]
    page = [*holes, *poor][:limit]
    return {"total": len(holes) + len(poor), "rows": [row | _why(db, row) for row in page]}


def pulse(db: Database) -> Row:
    """Cheap to ask for, and changes whenever anything that the viewer shows does."""
    (reviews,) = db.execute("SELECT max(rowid) FROM reviews").fetchone()
    merged_at = dict(db.execute("SELECT survey, max(merged_at) FROM surfaces GROUP BY survey").fetchall())
    return {"frames": frames.last_number(db), "reviews": reviews, "merged_at": merged_at}


def _why(db: Database, retake: Row) -> Row:
    """Of the frame itself, or of the one nearest to a hole."""
    query = """SELECT number AS frame_number, source, json_extract(record, '$.tiles.unjudged') AS unjudged
               FROM frames WHERE id = :frame_id"""
    frame = next(db.query(query, retake), {"unjudged": "{}"})
    reasons = json.loads(frame.pop("unjudged"))
    if retake.get("reason") == "not photographed":
        return frame | {"advice": ["not photographed: take a picture here that overlaps its neighbours"]}
    return frame | {
        "advice": [ADVICE.get(reason, reason) for reason in reasons] or ["not judged: take it again"]
    }
