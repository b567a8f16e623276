"""Ids and numbers that last from one merge to the next. They follow the sightings."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial import KDTree
from sqlite_utils import Database

from edge.records.result import Record
from edge.store import frames, reviews
from edge.store.merges import Row

_SAME_PLACE_PX = 40  # between a point of one analysis of a picture and the nearest stored point of another


def name_all(db: Database, survey: str, surfaces: Sequence[Row]) -> None:
    """Gives each surface and crack an `id` and a `number`, in place."""
    successors = _successors(db, survey)
    query = """SELECT frame_id, id, number FROM placements JOIN surfaces ON id = surface_id
               WHERE placements.survey = ?"""
    before = {successors.get(frame, frame): (n, id_) for frame, id_, n in db.execute(query, [survey])}
    parts = [[placement["frame_id"] for placement in surface["placements"]] for surface in surfaces]
    _name(surfaces, parts, before, max((number for number, _ in before.values()), default=0))

    query = """SELECT sightings.sighting_id, id, number FROM sightings JOIN merged_cracks ON id = crack_id
               WHERE sightings.survey = ?"""
    before = {sighting: (number, id_) for sighting, id_, number in db.execute(query, [survey])}
    for old, new in successors.items():
        found_again = _found_again(reviews.reviewed_record(db, old), frames.load(db, new))
        before |= {now: before[then] for now, then in found_again.items() if then in before}
    cracks = [crack for surface in surfaces for crack in surface["cracks"]]
    query = "SELECT coalesce(max(last_crack_number), 0) FROM surfaces WHERE survey = ?"
    parts = [[seen["sighting_id"] for seen in crack["sightings"]] for crack in cracks]
    last = _name(cracks, parts, before, db.execute(query, [survey]).fetchone()[0])
    for surface in surfaces:
        surface["last_crack_number"] = last


def _name(
    things: Sequence[Row], parts: list[list[str]], before: Mapping[str, tuple[int, str]], last: int
) -> int:
    """An old name goes to what now has most of its parts. Returns the last number used."""
    shared = Counter(
        (before[part], index) for index, own in enumerate(parts) for part in own if part in before
    )
    names: dict[int, tuple[int, str]] = {}
    taken = set()
    for name, index in sorted(shared, key=lambda claim: (-shared[claim], claim)):
        if index not in names and name not in taken:
            names[index] = name
            taken.add(name)
    for index, thing in enumerate(things):
        if index not in names:
            last += 1
            names[index] = last, hashlib.sha256(f"{parts[index][0]} {last}".encode()).hexdigest()[:16]
        thing["number"], thing["id"] = names[index]
    return last


def _successors(db: Database, survey: str) -> dict[str, str]:
    """For each placed frame whose photograph has been analysed again, the current result."""
    query = """SELECT old.id, new.id FROM placements JOIN frames old ON old.id = frame_id
               JOIN current_frames new ON (new.survey, new.content_sha256) = (old.survey, old.content_sha256)
               WHERE placements.survey = ? AND old.id IN (SELECT supersedes FROM frames)"""
    return dict(db.execute(query, [survey]).fetchall())


def _found_again(old: Record | None, new: Record | None) -> dict[str, str]:
    """For each crack of a picture's new result, the one of its old result that lay there."""
    if not (old and new and old["cracks"]):
        return {}
    points = [np.concatenate(crack["paths_px"]) for crack in old["cracks"]]
    owners = np.repeat([crack["id"] for crack in old["cracks"]], [len(own) for own in points])
    tree, found = KDTree(np.concatenate(points)), {}
    for crack in new["cracks"]:
        gaps_px, nearest = tree.query(np.concatenate(crack["paths_px"]))
        for owner, _ in Counter(owners[nearest[gaps_px < _SAME_PLACE_PX]].tolist()).most_common(1):
            found[crack["id"]] = owner
    return found
