"""A survey's frames, as reviewed."""

import json
from collections.abc import Iterator

from sqlite_utils import Database

from edge.records.result import Record
from edge.store.reviews import reviewed_record
from edge.survey.scope import with_scope


def survey_frames(db: Database, survey: str, *, with_cracks: bool = False) -> Iterator[Record]:
    """Streams each frame's reviewed record in the order logged, so use it within `Log.read`.

    Each gains `number`, `element` and `surface_id`, and its `picture` is the file in this folder, if any.
    `cracks` is None unless asked for; `crack_count` leaves out the rejected ones.
    """
    query = f"""{with_scope(db)}
                SELECT frame_id, frame_number AS number, element, picture, surface_id, reviewed
                FROM scope ORDER BY frame_number"""
    for row in list(db.query(query, {"survey": survey})):
        frame_id, reviewed = row.pop("frame_id"), row.pop("reviewed")
        if (reviewed or with_cracks) and (record := reviewed_record(db, frame_id)):
            if reviewed:
                record["crack_count"] = sum(crack["review"] != "rejected" for crack in record["cracks"])
            yield record | row | {"cracks": record["cracks"] if with_cracks else None}
        else:
            yield (
                json.loads(db.execute("SELECT record FROM frames WHERE id = ?", [frame_id]).fetchone()[0])
                | row
            )
