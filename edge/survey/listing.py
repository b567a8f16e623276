"""What a log holds, survey by survey."""

from typing import Any

from sqlite_utils import Database

_SURVEYS = """
WITH measured AS (
    SELECT survey, max(max_width_mm) AS max_width_mm
    FROM cracks JOIN current_frames ON current_frames.id = frame_id GROUP BY survey
)
SELECT survey,
       count(*) AS frames,
       sum(verdict = 'cracked') AS cracked,
       sum(verdict = 'clear') AS clear,
       sum(verdict = 'incomplete') AS incomplete,
       sum(crack_count) AS cracks,
       max_width_mm,
       sum(simulated) AS simulated,
       sum(picture IS NULL) AS without_picture,
       count(DISTINCT device) AS devices,
       min(captured_at) AS first_captured_at,
       max(captured_at) AS last_captured_at
FROM current_frames LEFT JOIN measured USING (survey)
GROUP BY survey ORDER BY min(number)
"""


def list_surveys(db: Database) -> list[dict[str, Any]]:
    """In the order in which they were begun. Superseded results are not counted."""
    return list(db.query(_SURVEYS))
