"""What people made of the findings. A review is only ever added: a later one overrules an earlier one.

| kind | crack_id | value |
| --- | --- | --- |
| state | a sighting | "confirmed", "rejected", or null to take the decision back |
| note | a sighting | text |
| drawn | a new id | the crack's record |
| scale | null | `scale`, the severity `table` and the `ruler` that was clicked, or null to take it back |
"""

import json
import secrets
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, timezone
from typing import Any, Literal

from sqlite_utils import Database

from edge.records.crack import rescaled
from edge.records.position import utc_text
from edge.records.result import Record, to_json
from edge.records.scale import Scale
from edge.records.severity import SeverityTable
from edge.records.tiles import CLEAR_COVERAGE
from edge.store import frames

Kind = Literal["state", "note", "drawn", "scale"]
Row = dict[str, Any]

REJECTED, DRAWN = "rejected", "drawn"


def add(db: Database, frame_id: str, kind: Kind, values: Mapping[Any, object]) -> None:
    """One review for each crack id in `values`."""
    query = """SELECT survey, (SELECT max(made_at) FROM reviews WHERE frame_id = :id)
               FROM frames WHERE id = :id"""
    survey, latest = db.execute(query, {"id": frame_id}).fetchone()
    now = datetime.now(timezone.utc)
    if latest:  # a rig's clock can jump back, and the latest review must still win
        now = max(now, datetime.fromisoformat(latest.replace("Z", "+00:00")) + timedelta(milliseconds=1))
    shared = {"survey": survey, "frame_id": frame_id, "kind": kind, "made_at": utc_text(now)}
    own = ({"id": secrets.token_hex(10), "crack_id": key, "value": to_json(values[key])} for key in values)
    add_missing(db, [shared | row for row in own])


def add_missing(db: Database, rows: Iterable[Row]) -> int:
    """Takes rows of any log's `reviews`, and returns how many were new."""
    new = [row for row in rows if not db.execute("SELECT 1 FROM reviews WHERE id = :id", row).fetchall()]
    frames.insert(db, "reviews", new)
    for frame_id in {row["frame_id"] for row in new}:
        derive(db, frame_id)
    return len(new)


def drawn_id(frame_id: str) -> str:
    return f"{frame_id}-drawn-{secrets.token_hex(4)}"


def of_frame(db: Database, frame_id: str) -> list[Row]:
    return list(db.query("SELECT * FROM reviews WHERE frame_id = ? ORDER BY made_at, id", [frame_id]))


def reviewed_record(db: Database, frame_id: str) -> Record | None:
    """A frame's record as its reviews leave it.

    Drawn cracks follow the model's, and have the key `drawn`. Sizes follow a clicked scale. Each crack gains
    `note`, and `review`: None, "confirmed", "rejected" or "drawn".
    `tiles` and `crack_count` stay the model's.
    """
    record = frames.load(db, frame_id)
    if record is None:
        return None
    latest = {(row["kind"], row["crack_id"]): json.loads(row["value"]) for row in of_frame(db, frame_id)}
    drawn = [
        value | {"id": crack_id, "drawn": True}
        for (kind, crack_id), value in latest.items()
        if kind == "drawn"
    ]
    record["cracks"] += drawn
    for crack in record["cracks"]:
        state = latest.get(("state", crack["id"]))
        crack["review"] = DRAWN if "drawn" in crack and state != REJECTED else state
        crack["note"] = latest.get(("note", crack["id"]), "")
    if clicked := latest.get(("scale", None)):
        _apply_scale(record, Scale.from_record(clicked["scale"]), SeverityTable(**clicked["table"]))
        record["ruler"] = clicked["ruler"]
    if record["cracks"]:
        record["verdict"] = _verdict(record)
    return record


def derive(db: Database, frame_id: str) -> None:
    """Write what the reviews come to into plain tables, where it can be sorted and counted."""
    history = of_frame(db, frame_id)
    if not history or (record := reviewed_record(db, frame_id)) is None:
        return
    for table in ("reviewed_frames", "reviewed_cracks"):
        db.execute(f"DELETE FROM {table} WHERE frame_id = ?", [frame_id])
    own = {"frame_id": frame_id, "survey": record["survey"]}
    scale_changed_at = max((row["made_at"] for row in history if row["kind"] == "scale"), default=None)
    frames.insert(db, "reviewed_frames", [record | own | {"scale_changed_at": scale_changed_at}])
    blank = dict.fromkeys(db.table("reviewed_cracks").columns_dict)
    rows = (
        blank | frames.crack_row(crack) | own | {"number": n} for n, crack in enumerate(record["cracks"], 1)
    )
    frames.insert(db, "reviewed_cracks", rows)


def _apply_scale(record: Record, scale: Scale, table: SeverityTable) -> None:
    finest_px, doubt = record["finest_crack_px"], float(scale.uncertainty_at([0, 0])[0])
    record.update(
        scale=scale.as_record(),
        mm_per_px=scale.mm_per_px,
        scale_source=scale.source,
        calibration=None,
        finest_crack_mm=finest_px and round(finest_px * scale.mm_per_px, 3),
        cracks=[rescaled(crack, scale.mm_per_px, doubt, table) for crack in record["cracks"]],
    )


def _verdict(record: Record) -> str:
    kept = sum("drawn" not in crack for crack in record["cracks"])  # fewer than were found, if thinned
    if kept < record["crack_count"] or any(crack["review"] != REJECTED for crack in record["cracks"]):
        return "cracked"
    return "clear" if record["coverage"] >= CLEAR_COVERAGE else "incomplete"
