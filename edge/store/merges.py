"""A survey's merge: its surfaces, where each frame lies on one, and the cracks on them.

A merge is written and replaced whole. Every `_px` here is in a surface's own pixels, which are about as
large as those of its frames. The mosaic shows all `width_px` × `height_px` of them, reduced.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from edge.records.result import to_json
from edge.store.frames import crack_from_row, crack_row, insert
from edge.store.names import folder_name

Row = dict[str, Any]


def replace(db: Database, survey: str, surfaces: Sequence[Row]) -> None:
    """Each surface holds its columns, its `placements`, and its `cracks` with their `sightings`."""
    for table in ("sightings", "merged_cracks", "placements", "surfaces"):
        db.execute(f"DELETE FROM {table} WHERE survey = ?", [survey])
    for surface in surfaces:
        own = {"survey": survey, "surface_id": surface["id"]}
        insert(db, "surfaces", [_encoded(surface, "holes") | own])
        insert(
            db, "placements", (_encoded(p, "homography", "outline_px") | own for p in surface["placements"])
        )
        for crack in surface["cracks"]:
            insert(db, "merged_cracks", [crack_row(crack) | own])
            insert(db, "sightings", (seen | own | {"crack_id": crack["id"]} for seen in crack["sightings"]))


def load(db: Database, survey: str) -> list[Row]:
    """The whole merge, as `replace` takes it."""
    return [
        surface
        | {
            "mosaic": mosaic(db, surface["id"]),
            "placements": placements(db, surface["id"]),
            "cracks": _cracks_where(db, "surface_id", surface["id"]),
        }
        for surface in surfaces(db, survey)
    ]


def merged_surveys(db: Database) -> set[str]:
    return {survey for (survey,) in db.execute("SELECT DISTINCT survey FROM surfaces")}


def surfaces(db: Database, survey: str, among: Sequence[str] | None = None) -> list[Row]:
    """All, or those with these ids, without their mosaics. Empty if the survey was never merged."""
    columns = ", ".join(name for name in db.table("surfaces").columns_dict if name != "mosaic")
    rows = db.query(f"SELECT {columns} FROM surfaces WHERE survey = ? ORDER BY number", [survey])
    wanted = set(among or ())
    return [_decoded(row, "holes") for row in rows if among is None or row["id"] in wanted]


def mosaic(db: Database, surface_id: str) -> bytes | None:
    """A JPEG with nothing drawn on it. A surface of one frame has none."""
    row = db.execute("SELECT mosaic FROM surfaces WHERE id = ?", [surface_id]).fetchone()
    return row[0] if row else None


def drawings_folder(folder: Path, survey: str) -> Path:
    """Where the mosaics are saved with their cracks drawn on."""
    return folder / "mosaics" / folder_name(survey)


def placements(db: Database, surface_id: str) -> list[Row]:
    rows = db.query("SELECT * FROM placements WHERE surface_id = ? ORDER BY rowid", [surface_id])
    return [_decoded(row, "homography", "outline_px") for row in rows]


def load_crack(db: Database, crack_id: str) -> Row | None:
    return next(iter(_cracks_where(db, "id", crack_id)), None)


def is_stale(db: Database, survey: str) -> bool:
    """Whether a merged survey has gained or lost a frame since."""
    current = "SELECT id FROM current_frames WHERE survey = ?"
    placed = "SELECT frame_id FROM placements WHERE survey = ?"
    before, now = (set(db.execute(query, [survey])) for query in (placed, current))
    return bool(before) and before != now


def _cracks_where(db: Database, column: str, value: str) -> list[Row]:
    query = f"SELECT * FROM merged_cracks WHERE {column} = ? ORDER BY number"
    return [crack_from_row(row) for row in db.query(query, [value])]


def _encoded(row: Row, *keys: str) -> Row:
    return row | {key: to_json(row[key]) for key in keys}


def _decoded(row: Row, *keys: str) -> Row:
    return row | {key: json.loads(row[key]) for key in keys}
