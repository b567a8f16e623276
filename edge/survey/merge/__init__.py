"""Turns a survey's sightings into the cracks on the structure.

views → pairs → network → layout find where each frame lies. samples → lines → fusion → sizes find the cracks.
"""

from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path

from sqlite_utils import Database

from edge.config.severity import SeveritySettings
from edge.errors import InputError
from edge.records.position import utc_text
from edge.store import merges, reviews
from edge.store.log import Log
from edge.store.merges import Row
from edge.survey.merge import identity, mosaic
from edge.survey.merge.grain import forget_grain
from edge.survey.merge.layout import Layout, lay_alone, lay_out
from edge.survey.merge.network import Network, Track
from edge.survey.merge.pairs import LEAST_MATCHES, repeats_itself
from edge.survey.merge.surface import describe
from edge.survey.merge.views import Look, View, look_at
from edge.survey.scope import check_survey

MOST_FRAMES = 3000

_NO_NEIGHBOUR = "no other frame matches it: too little overlap, texture or sharpness"


def merge_survey(log: Log, survey: str, severity: SeveritySettings, track: Track | None = None) -> list[Row]:
    """Replaces the survey's merge in one transaction, and returns its surfaces.

    `track` wraps each long loop, and is told what it is for.
    """
    track = track or (lambda steps, _: steps)
    merged_at = utc_text(datetime.now(timezone.utc))
    frames = log.read(_frames_in_order, survey)
    latest = max((view.record for view, _ in frames), key=lambda record: record["logged_at"])
    table = severity.as_logged(latest["severity_table"])
    try:
        surfaces: list[merges.Row] = [
            describe(layout, table) | {"merged_at": merged_at, "mosaic": picture, "apart_because": reason}
            for layout, picture, reason in _surfaces(frames, log.folder, track)
        ]
    finally:
        forget_grain()
    places = {view.record["frame"]: place for place, (view, _) in enumerate(frames)}
    surfaces.sort(
        key=lambda surface: (surface["frame_count"] == 1, places[surface["placements"][0]["frame_id"]])
    )
    log.write(_store, survey, surfaces)
    return sorted(surfaces, key=lambda surface: surface["number"])


def _frames_in_order(db: Database, survey: str) -> list[tuple[View, str | None]]:
    """Each with its picture in this folder."""
    query = "SELECT id, picture FROM current_frames WHERE survey = ? ORDER BY device, captured_at, number"
    rows = db.execute(query, [check_survey(db, survey)]).fetchall()
    if len(rows) > MOST_FRAMES:
        raise InputError(
            f"{survey!r} has {len(rows)} frames, past the limit of {MOST_FRAMES} for a merge: "
            "give each part of the structure a survey of its own"
        )
    records = ((reviews.reviewed_record(db, frame_id), picture) for frame_id, picture in rows)
    return [(View.of(record), picture) for record, picture in records if record]


def _surfaces(
    frames: list[tuple[View, str | None]], folder: Path, track: Track
) -> Iterator[tuple[Layout, bytes | None, str | None]]:
    """Each layout, with its mosaic or else the reason why its one frame stands apart."""
    looks = []
    for view, picture in track(frames, "Reading"):
        try:
            looks.append(_distinctive(look_at(view, folder, picture)))
        except InputError as reason:
            yield lay_alone(view), None, str(reason)
    network = Network(looks)
    network.connect(track)
    for group in network.groups():
        if len(group) == 1:
            yield lay_alone(looks[group[0]].view), None, _NO_NEIGHBOUR
        else:
            (layout,) = (lay_out(network, group) for _ in track([group], "Adjusting"))
            yield layout, mosaic.blend(layout, [looks[index] for index in group], track), None


def _distinctive(look: Look) -> Look:
    if len(look.points) < LEAST_MATCHES:
        raise InputError("it has too little texture")
    if repeats_itself(look):
        raise InputError("its pattern repeats exactly, so that it fits in more than one place")
    return look


def _store(db: Database, survey: str, surfaces: list[Row]) -> None:
    check_survey(db, survey)  # it may have been pruned meanwhile
    identity.name_all(db, survey, surfaces)
    merges.replace(db, survey, surfaces)
