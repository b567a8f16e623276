"""Where a finding runs. Paths are the bulk of a log, so they are read only on demand."""

from typing import Any

from sqlite_utils import Database

from edge.store import frames, merges
from edge.survey.findings import Finding

CrackRecord = dict[str, Any]


def best_view(db: Database, finding: Finding) -> CrackRecord:
    """Its sighting in the frame `finding.frame_id`, in that picture's pixels."""
    return load_sighting(db, finding.frame_id, finding.sighting_id)


def on_surface(db: Database, finding: Finding) -> CrackRecord | None:
    """The whole of a merged crack, in the pixels of its surface."""
    return merges.load_crack(db, finding.id) if finding.surface_id else None


def sightings_of(db: Database, finding: Finding) -> list[tuple[str, str]]:
    """The frame id and the sighting id of each view of it."""
    if finding.surface_id is None:
        return [(finding.frame_id, finding.sighting_id)]
    return db.execute(
        "SELECT frame_id, sighting_id FROM sightings WHERE crack_id = ?", [finding.id]
    ).fetchall()


def load_sighting(db: Database, frame_id: str, sighting_id: str) -> CrackRecord:
    """With the sizes that a clicked scale gives it."""
    select = "SELECT record, paths_px, widths_px FROM {} WHERE frame_id = :frame AND id = :id"
    query = f"{select.format('reviewed_cracks')} UNION ALL {select.format('cracks')} LIMIT 1"
    return frames.crack_from_row(next(db.query(query, {"frame": frame_id, "id": sighting_id})))
