"""What a log holds, survey by survey."""

from typing import Any

from sqlite_utils import Database

_SURVEYS = """
SELECT survey,
       count(*) AS frames,
       sum(verdict = 'cracked') AS cracked,
       sum(verdict = 'clear') AS clear,
       sum(verdict = 'incomplete') AS incomplete,
       sum(crack_count) AS cracks,
       max((SELECT max(max_width_mm) FROM cracks WHERE frame_id = current_frames.id)) AS max_width_mm,
       sum(simulated) AS simulated,
       sum(picture IS NULL) AS without_picture,
       count(DISTINCT device) AS devices,
       min(captured_at) AS first_captured_at,
       max(captured_at) AS last_captured_at
FROM current_frames
GROUP BY survey ORDER BY min(number)
"""


def list_surveys(db: Database) -> list[dict[str, Any]]:
    """In the order in which they were begun. Superseded results are not counted."""
    return list(db.query(_SURVEYS))
