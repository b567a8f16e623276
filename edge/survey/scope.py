"""The frames that count in a survey, and the part of its merge that still holds."""

from dataclasses import dataclass

from sqlite_utils import Database

from edge.errors import InputError
from edge.store import merges
from edge.survey.elements import ELEMENT_SQL, add_element_functions

# A surface no longer holds once one of its frames is analysed again or given another scale.
# Its cracks are then listed frame by frame, with their new sizes, until the next merge.
_OUTDATED = """
SELECT surface_id FROM frames newer CROSS JOIN placements ON frame_id = newer.supersedes
WHERE newer.supersedes IS NOT NULL
UNION
SELECT surface_id FROM reviewed_frames CROSS JOIN placements USING (frame_id)
JOIN surfaces ON surfaces.id = surface_id WHERE scale_changed_at > merged_at
"""

_SCOPE = f"""
WITH scope AS MATERIALIZED (
    SELECT f.id AS frame_id, f.number AS frame_number, source, {ELEMENT_SQL} AS element, picture,
           latitude, longitude, x_m, y_m, chainage_m, coverage, simulated, logged_at,
           r.frame_id IS NOT NULL AS reviewed,
           coalesce(r.verdict, f.verdict) AS verdict, coalesce(r.mm_per_px, f.mm_per_px) AS mm_per_px,
           (SELECT surface_id FROM placements WHERE frame_id = f.id AND surface_id NOT IN ({_OUTDATED}))
               AS surface_id
    FROM current_frames f LEFT JOIN reviewed_frames r ON r.frame_id = f.id
    WHERE {{which}}
)
"""


@dataclass(frozen=True)
class MergeState:
    surface_ids: list[str]  # of the surfaces that still hold; empty if the survey was never merged
    stale: bool  # frames, scales or drawn cracks have changed since: merge again


def with_scope(db: Database, among: str | None = None) -> str:
    """The start of a query over `scope`, which has a row per frame and takes :survey.

    `among` is a query of frame ids, to spare the reading of all the others.
    """
    db.execute("PRAGMA cache_size = -100000")  # KB, so that a large survey is joined and sorted in memory
    add_element_functions(db)
    return _SCOPE.format(
        which=f"f.id IN ({among}) AND +f.survey = :survey" if among else "f.survey = :survey"
    )


def survey_names(db: Database) -> list[str]:
    """In the order in which they were begun."""
    return [name for (name,) in db.execute("SELECT survey FROM frames GROUP BY survey ORDER BY min(number)")]


def check_survey(db: Database, survey: str) -> str:
    """Raises InputError, listing the surveys that exist, unless this is one."""
    if db.execute("SELECT 1 FROM frames WHERE survey = ? LIMIT 1", [survey]).fetchall():
        return survey
    names = ", ".join(map(repr, survey_names(db))) or "none"
    raise InputError(f"the log holds no survey {survey!r}; its surveys are: {names}")


def merge_state(db: Database, survey: str) -> MergeState:
    query = f"SELECT id, id IN ({_OUTDATED}) FROM surfaces WHERE survey = ? ORDER BY number"
    outdated = dict(db.execute(query, [survey]).fetchall())
    drawn_since = """SELECT 1 FROM reviewed_cracks c WHERE survey = ? AND review = 'drawn' AND NOT EXISTS
                     (SELECT 1 FROM sightings s WHERE s.frame_id = c.frame_id AND sighting_id = c.id)"""
    stale = bool(outdated) and (
        any(outdated.values())
        or bool(db.execute(f"{drawn_since} LIMIT 1", [survey]).fetchall())
        or merges.is_stale(db, survey)
    )
    return MergeState([surface_id for surface_id, is_old in outdated.items() if not is_old], stale)
