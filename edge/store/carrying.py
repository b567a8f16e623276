"""Takes a frame's reviews over to the result that supersedes it, so that analysing again costs no review."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlite_utils import Database

from edge.records.crack import rescaled
from edge.records.result import Record, to_json
from edge.records.scale import Scale
from edge.records.severity import DEFAULT_TABLE, SeverityTable
from edge.store import reviews

SAME_WITHIN_PX = 8
SAME_LENGTH_SHARE = 0.1

CrackRecord = dict[str, Any]


def carry_reviews(db: Database, record: Record, tables: Mapping[str, SeverityTable]) -> None:
    """A decision or note passes only to a crack found just as before. Any other is there to be reviewed.

    Each copy is named after its original, so a rig and its office can both carry one and count it once.
    """
    history = reviews.of_frame(db, record["supersedes"]) if record["supersedes"] else []
    if not history or not (earlier := reviews.reviewed_record(db, record["supersedes"])):
        return
    heirs = _heirs(earlier, record, {review["crack_id"] for review in history})
    table = tables.get(record["severity_table"])
    copies = []
    for review in history:
        value = json.loads(review["value"])
        if review["kind"] == "drawn":
            value = _under_scale_of(record, value, table)
        elif review["kind"] == "scale" and value and table:
            value["table"] = vars(table)
        if review["crack_id"] in heirs:
            copy_id = hashlib.sha256(f"{review['id']} {record['frame']}".encode()).hexdigest()[:20]
            place = {"frame_id": record["frame"], "crack_id": heirs[review["crack_id"]]}
            copies.append(review | place | {"id": copy_id, "value": to_json(value)})
    reviews.add_missing(db, copies)


def _heirs(earlier: Record, record: Record, reviewed_ids: set[str | None]) -> dict[str | None, str | None]:
    """What each reviewed crack's id has become. None stands for the frame itself."""
    heirs: dict[str | None, str | None] = {None: None}
    shapes = np.array([_shape(crack) for crack in record["cracks"]]).reshape(-1, 5)
    for crack in earlier["cracks"]:
        if crack["id"] not in reviewed_ids:
            continue
        if "drawn" in crack:
            heirs[crack["id"]] = record["frame"] + crack["id"].removeprefix(earlier["frame"])
            continue
        allowed = [SAME_WITHIN_PX] * 4 + [SAME_LENGTH_SHARE * crack["length_px"]]
        alike = np.flatnonzero((np.abs(shapes - _shape(crack)) <= allowed).all(axis=1))
        if len(alike) == 1:
            heirs[crack["id"]] = record["cracks"][alike[0]]["id"]
    return heirs


def _shape(crack: CrackRecord) -> list[float]:
    """Its bounding box and its length."""
    points_px = np.concatenate(crack["paths_px"])
    return [*points_px.min(axis=0), *points_px.max(axis=0), crack["length_px"]]


def _under_scale_of(record: Record, crack: CrackRecord, table: SeverityTable | None) -> CrackRecord:
    if record["scale"] is None:
        return crack | {key: None for key in crack if key.endswith("_mm") or key.startswith("severity")}
    scale, at_px = Scale.from_record(record["scale"]), np.array(crack["max_width_at_px"])
    doubt = float(scale.uncertainty_at(at_px)[0])
    sized = rescaled(crack, scale.mm_per_px_at(at_px), doubt, table or DEFAULT_TABLE)
    return sized if table else sized | {"severity": None, "severity_range": None}
