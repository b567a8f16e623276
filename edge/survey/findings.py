"""A survey's cracks, merged where a merge exists, and reviewed. The viewer, report and exports read these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlite_utils import Database

from edge.survey.scope import with_scope

Review = Literal["unreviewed", "confirmed", "drawn", "rejected"]
Order = Literal["worst", "longest", "doubtful", "logged"]

STANDING: tuple[Review, ...] = ("unreviewed", "confirmed", "drawn")
EVERY_REVIEW: tuple[Review, ...] = (*STANDING, "rejected")


class Finding(NamedTuple):
    """One crack on the structure. Sizes are as in a frame's record; `geometry` has its paths."""

    number: str  # "C12" once merged; otherwise "F17-3", the third crack of frame 17. Neither ever shifts.
    id: str
    element: str
    review: Review
    note: str
    severity: str | None
    severity_from: str | None  # these two are given if the uncertainty spans a limit
    severity_to: str | None
    pattern: str | None
    orientation_deg: float | None
    confidence: float
    length_mm: float | None
    width_mm: float | None
    max_width_mm: float | None
    width_uncertainty_mm: float | None
    max_width_uncertainty_mm: float | None
    width_under_mm: float | None
    length_px: float
    width_px: float | None
    max_width_px: float | None
    widest_x_px: float | None  # on its surface once merged, otherwise in its frame
    widest_y_px: float | None
    light_filled: bool
    sighting_count: int
    surface_id: str | None  # None unless it is merged
    doubtful: bool  # most sharp views of the spot do not show it, and nobody has confirmed it
    # Its best view, and where the camera then was.
    sighting_id: str
    frame_id: str
    frame_number: int
    source: str
    picture: str | None
    latitude: float | None
    longitude: float | None
    x_m: float | None
    y_m: float | None
    chainage_m: float | None
    ordinal: int  # within its frame or, once merged, its survey


@dataclass(frozen=True)
class Selection:
    """Which cracks are wanted. None lets any through."""

    reviews: Sequence[Review] = STANDING
    element: str | None = None
    severity: str | None = None  # empty for those that have none
    min_width_mm: float | None = None  # a crack too fine to resolve counts as wide as it could be
    text: str | None = None  # within the number, the file's name or the note
    frame_id: str | None = None  # seen in this frame
    surface_id: str | None = None


class Tally(NamedTuple):
    element: str
    severity: str | None
    review: Review
    cracks: int
    length_mm: float | None
    max_width_mm: float | None
    doubtful: bool


def survey_cracks(
    db: Database,
    survey: str,
    selection: Selection = Selection(),
    *,
    order: Order = "worst",
    limit: int | None = None,
    offset: int = 0,  # only with a limit
) -> Iterator[Finding]:
    """Streams, so use it within `Log.read`. Rejected cracks are left out unless selected.

    Worst first is by maximum width; cracks too fine to resolve follow, and then those without a scale.
    """
    query = _union(db, selection, Finding._fields)
    query += f" ORDER BY {_ORDERS[order]} frame_number, ordinal, sighting_count"
    if limit is not None:  # any LIMIT, even -1, rules out SQLite's quick sorter
        query += " LIMIT :limit OFFSET :offset"
    values = _values(survey, selection) | {"limit": limit, "offset": offset}
    return map(Finding._make, db.execute(query, values))


def tally_cracks(db: Database, survey: str, selection: Selection = Selection()) -> list[Tally]:
    """The same cracks, counted by element, severity and review."""
    columns = ("element", "severity", "review", "length_mm", "max_width_mm", "doubtful")
    query = f"""SELECT element, severity, review, count(*), sum(length_mm), max(max_width_mm), doubtful
                FROM ({_union(db, selection, columns)}) GROUP BY 1, 2, 3, doubtful"""
    return [Tally(*row) for row in db.execute(query, _values(survey, selection))]


_ORDERS = {
    "worst": "max_width_mm DESC, width_under_mm DESC, max_width_px DESC,",
    "longest": "length_mm DESC, length_px DESC,",
    "doubtful": "confidence,",
    "logged": "",
}

_MERGED_REVIEWS = """, merged_reviews AS MATERIALIZED (
    SELECT crack_id, sum(review = 'rejected') AS rejections, sum(review = 'confirmed') AS confirmations,
           sum(review = 'drawn') AS drawings, group_concat(DISTINCT nullif(note, '')) AS notes
    FROM reviewed_cracks r CROSS JOIN sightings s ON s.frame_id = r.frame_id AND sighting_id = r.id
    WHERE r.survey = :survey AND (review IS NOT NULL OR note != '') GROUP BY crack_id
)
"""

_COMMON = {"id": "c.id", "ordinal": "c.number", "frame_id": "f.frame_id"}
_SIGHTING = _COMMON | {
    "number": "'F' || frame_number || '-' || c.number",
    "sighting_id": "c.id",
    "sighting_count": "1",
    "surface_id": "NULL",
    "doubtful": "0",
}

# Each source of cracks: its tables and condition, and the columns that it lacks or names otherwise.
_SOURCES = [
    (
        """scope f CROSS JOIN cracks c INDEXED BY cracks_at_a_glance ON c.frame_id = f.frame_id
           WHERE NOT reviewed AND f.surface_id IS NULL""",
        _SIGHTING | {"review": "'unreviewed'", "note": "''"},
    ),
    (
        """scope f CROSS JOIN reviewed_cracks c ON c.frame_id = f.frame_id
           WHERE reviewed AND (f.surface_id IS NULL OR NOT EXISTS
               (SELECT 1 FROM sightings s WHERE s.frame_id = f.frame_id AND s.sighting_id = c.id))""",
        _SIGHTING | {"review": "coalesce(c.review, 'unreviewed')"},
    ),
    (
        """scope f CROSS JOIN merged_cracks c ON c.frame_id = f.frame_id
           LEFT JOIN merged_reviews ON crack_id = c.id WHERE f.surface_id IS NOT NULL""",
        _COMMON
        | {
            "number": "'C' || c.number",
            "surface_id": "f.surface_id",
            "doubtful": "c.doubtful AND NOT coalesce(confirmations, 0)",
            "note": "coalesce(notes, '')",
            "review": """CASE WHEN rejections >= sighting_count THEN 'rejected'
                         WHEN confirmations THEN 'confirmed' WHEN drawings THEN 'drawn'
                         ELSE 'unreviewed' END""",
        },
    ),
]

_CONDITIONS = {
    "element": "element = :element",
    "severity": "coalesce(severity, '') = :severity",
    "min_width_mm": "coalesce(max_width_mm, width_under_mm) >= :min_width_mm",
    # Spelling out every crack's number takes longest, so that is done only for text that could be in one.
    "text": """(instr(lower(source), lower(:text)) OR {note} != '' AND instr(lower({note}), lower(:text))
               OR :text NOT GLOB '*[^CcFf0-9-]*' AND instr({number}, upper(:text)))""",
    "frame_id": """CASE WHEN {surface_id} IS NULL THEN f.frame_id = :frame_id
                   ELSE c.id IN (SELECT crack_id FROM sightings WHERE frame_id = :frame_id) END""",
    "surface_id": "{surface_id} = :surface_id",
}
_FRAMES = {
    "frame_id": """SELECT :frame_id UNION SELECT c.frame_id FROM sightings s
                   CROSS JOIN merged_cracks c ON c.id = crack_id WHERE s.frame_id = :frame_id""",
    "surface_id": "SELECT frame_id FROM placements WHERE surface_id = :surface_id",
}


def _union(db: Database, selection: Selection, columns: Sequence[str]) -> str:
    conditions = [sql for name, sql in _CONDITIONS.items() if getattr(selection, name) is not None]
    reviews = ", ".join(f"'{review}'" for review in EVERY_REVIEW if review in selection.reviews)
    selects = []
    for tables, own in _SOURCES:
        sql = {name: own.get(name, name) for name in Finding._fields}
        where = " AND ".join([*conditions, f"{{review}} IN ({reviews})"]).format_map(sql)
        selects.append(f"SELECT {', '.join(f'{sql[c]} AS {c}' for c in columns)} FROM {tables} AND {where}")
    among = next((sql for name, sql in _FRAMES.items() if getattr(selection, name) is not None), None)
    return with_scope(db, among) + _MERGED_REVIEWS + " UNION ALL ".join(selects)


def _values(survey: str, selection: Selection) -> dict[str, Any]:
    return vars(selection) | {"survey": survey}
