"""Takes a frame's reviews over to the result that supersedes it, so that analysing again costs no review."""

from typing import Any

import numpy as np
from sqlite_utils import Database

from edge.records.crack import rescaled
from edge.records.result import Record
from edge.records.scale import Scale
from edge.records.severity import SeverityTable
from edge.store import reviews

SAME_WITHIN_PX = 8
SAME_LENGTH_SHARE = 0.1

CrackRecord = dict[str, Any]


def carry_reviews(db: Database, record: Record, table: SeverityTable) -> None:
    """A decision or note passes only to a crack found just as before. Any other is there to be reviewed."""
    earlier_id, frame_id = record["supersedes"], record["frame"]
    if not reviews.of_frame(db, earlier_id) or not (earlier := reviews.reviewed_record(db, earlier_id)):
        return
    drawn, heirs = {}, {}
    shapes = np.array([_shape(crack) for crack in record["cracks"]]).reshape(-1, 5)
    for crack in earlier["cracks"]:
        if "drawn" in crack:
            heirs[heir_id := reviews.drawn_id(frame_id)] = crack
            drawn[heir_id] = _under_scale_of(record, crack, table)
        elif crack["review"] or crack["note"]:
            allowed = [SAME_WITHIN_PX] * 4 + [SAME_LENGTH_SHARE * crack["length_px"]]
            alike = np.flatnonzero((np.abs(shapes - _shape(crack)) <= allowed).all(axis=1))
            if len(alike) == 1:
                heirs[record["cracks"][alike[0]]["id"]] = crack
    states = {key: old["review"] for key, old in heirs.items() if old["review"] not in (None, reviews.DRAWN)}
    reviews.add(db, frame_id, "drawn", drawn)
    reviews.add(db, frame_id, "state", states)
    reviews.add(db, frame_id, "note", {key: old["note"] for key, old in heirs.items() if old["note"]})
    if ruler := earlier.get("ruler"):
        reviews.add(
            db, frame_id, "scale", {None: {"scale": earlier["scale"], "table": vars(table), "ruler": ruler}}
        )


def _shape(crack: CrackRecord) -> list[float]:
    """Its bounding box and its length."""
    points_px = np.concatenate(crack["paths_px"])
    return [*points_px.min(axis=0), *points_px.max(axis=0), crack["length_px"]]


def _under_scale_of(record: Record, crack: CrackRecord, table: SeverityTable) -> CrackRecord:
    if record["scale"] is None:
        return crack | {key: None for key in crack if key.endswith("_mm") or key.startswith("severity")}
    scale, at_px = Scale.from_record(record["scale"]), np.array(crack["max_width_at_px"])
    origin, *steps = scale.to_mm(at_px + np.eye(3, 2, -1))
    mm_per_px = float(np.sqrt(abs(np.linalg.det(steps - origin))))
    return rescaled(crack, mm_per_px, float(scale.uncertainty_at(at_px)[0]), table)
