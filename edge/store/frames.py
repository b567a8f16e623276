"""Results. A row is never edited: a newer result names the one that it supersedes."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic_core import from_json
from sqlite_utils import Database

from edge.records.result import Record, alerts_of, cracks_json, to_json

GEOMETRY = ("paths_px", "widths_px")


def add(
    db: Database,
    record: Record,
    *,
    picture: str | None,
    content_sha256: str | None = None,
    method: str | None = None,
    number: int | None = None,
) -> None:
    """`picture` is the file in this data folder; a log that only collected the record has none."""
    position = record["position"] or {}
    row = record | {key: position.get(key) for key in ("latitude", "longitude", "x_m", "y_m", "chainage_m")}
    row |= {
        "id": record["frame"],
        "number": number or last_number(db) + 1,
        "record": to_json(record | {"cracks": None}),
    }
    thermal = record.get("thermal") or {}
    row |= {key: thermal.get(key) for key in ("min_c", "max_c")}
    row |= {f"thermal_{key}": thermal.get(key) for key in ("status", "finding_count")}
    row |= {"picture": picture, "content_sha256": content_sha256, "method": method}
    insert(db, "frames", [row])
    numbered = enumerate(record["cracks"], 1)
    insert(db, "cracks", (crack_row(crack) | {"frame_id": row["id"], "number": n} for n, crack in numbered))
    db.execute("INSERT OR IGNORE INTO ledger VALUES (?, ?, ?, ?)", _ledger_entry(record))
    for alert in alerts_of(record):
        add_alert(db, alert)


def load(db: Database, frame_id: str) -> Record | None:
    row = db.execute("SELECT record FROM frames WHERE id = ?", [frame_id]).fetchone()
    if row is None:
        return None
    cracks = db.query(
        "SELECT record, paths_px, widths_px FROM cracks WHERE frame_id = ? ORDER BY number", [frame_id]
    )
    record: Record = json.loads(row[0])
    record["cracks"] = [crack_from_row(crack) for crack in cracks]
    return record


def remove(db: Database, frame_id: str) -> None:
    """The ledger keeps its entry, so that its number is neither used again nor taken for a gap."""
    db.execute("DELETE FROM cracks WHERE frame_id = ?", [frame_id])
    db.execute("DELETE FROM alerts WHERE frame_id = ?", [frame_id])
    db.execute("DELETE FROM frames WHERE id = ?", [frame_id])


def was_logged(db: Database, record: Record) -> bool:
    """Whether or not it has since been pruned."""
    query = "SELECT 1 FROM ledger WHERE (device, log, sequence, frame_id) = (?, ?, ?, ?)"
    return db.execute(query, _ledger_entry(record)).fetchone() is not None


def latest_of(db: Database, survey: str, content_sha256: str) -> tuple[str | None, str | None]:
    """The id and method of the survey's current result for this content."""
    query = """SELECT id, method FROM current_frames
               WHERE survey = ? AND content_sha256 = ? ORDER BY number DESC LIMIT 1"""
    return db.execute(query, [survey, content_sha256]).fetchone() or (None, None)


def last_number(db: Database) -> int:
    return db.execute("SELECT max(number) FROM frames").fetchone()[0] or 0


def last_sequence(db: Database, device: str, log_id: str) -> int:
    query = "SELECT max(sequence) FROM ledger WHERE device = ? AND log = ?"
    return db.execute(query, [device, log_id]).fetchone()[0] or 0


def ids_between(db: Database, device: str, log_id: str, first: int, last: int) -> list[str]:
    query = "SELECT frame_id FROM ledger WHERE device = ? AND log = ? AND sequence BETWEEN ? AND ?"
    return [frame_id for (frame_id,) in db.execute(query, [device, log_id, first, last])]


def add_alert(db: Database, alert: Mapping[str, Any]) -> bool:
    """False if it was there already."""
    values = [alert["id"], alert["frame"], alert["survey"], alert["kind"], to_json(alert)]
    return db.execute("INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?)", values).rowcount == 1


def _ledger_entry(record: Record) -> list[Any]:
    return [record[key] for key in ("device", "log", "sequence", "frame")]


def crack_row(crack: dict[str, Any]) -> dict[str, Any]:
    # Paths and width samples are the bulk of a log, so they are stored once, outside `record`.
    texts = {key: cracks_json(crack[key]) for key in GEOMETRY}
    texts["record"] = to_json(crack | dict.fromkeys(GEOMETRY))
    severity_from, severity_to = crack["severity_range"] or (None, None)
    widest_x_px, widest_y_px = crack["max_width_at_px"] or (None, None)
    pairs = {
        "severity_from": severity_from,
        "severity_to": severity_to,
        "widest_x_px": widest_x_px,
        "widest_y_px": widest_y_px,
    }
    return {"thermal_contrast_c": None} | crack | pairs | texts


def crack_from_row(row: Mapping[str, Any]) -> dict[str, Any]:
    return {**json.loads(row["record"]), **{key: from_json(row[key]) for key in GEOMETRY}}


def insert(db: Database, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Fill each of the table's columns from the key of the same name."""
    columns = [f":{column[1]}" for column in db.execute(f"PRAGMA table_info({table})")]
    db.conn.executemany(f"INSERT INTO {table} VALUES ({', '.join(columns)})", rows)
