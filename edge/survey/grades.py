"""The groups that cracks are listed and coloured by: their severity, or why they have none."""

from collections.abc import Mapping
from typing import Literal

from edge.records.severity import TABLES, SeverityTable
from edge.survey.findings import Finding

UNRESOLVED, NO_SCALE = "Too fine to resolve", "No scale"

Tone = Literal["high", "middle", "low", "unknown"]


def grade_of(crack: Finding) -> str:
    return crack.severity or (NO_SCALE if crack.width_under_mm is None else UNRESOLVED)


class Grades:
    """The log names a table but does not hold it, so one of the user's own must be given."""

    def __init__(self, tables: Mapping[str, SeverityTable] = TABLES) -> None:
        self.tables = tables
        # 0 for a table's mildest grade and 1 for its worst. The user's tables come last, so their names win.
        self.levels = {
            grade: table.rank(grade) / (len(table.grades) - 1)
            for table in tables.values()
            for grade in table.grades
        }

    def tone(self, grade: str) -> Tone:
        if (level := self.levels.get(grade)) is None:
            return "unknown"
        return "low" if level == 0 else "high" if level == 1 else "middle"
