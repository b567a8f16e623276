"""Tables that turn a crack's width into a grade."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass


@dataclass(frozen=True)
class SeverityTable:
    name: str
    grades: tuple[str, ...]  # mildest first
    limits_mm: tuple[float, ...]  # between one grade and the next
    first_limit_starts_grade: bool = False  # otherwise a width exactly on a limit gets the milder grade

    def grade(self, width_mm: float) -> str:
        on_first = self.first_limit_starts_grade and width_mm == self.limits_mm[0]
        return self.grades[(bisect_right if on_first else bisect_left)(self.limits_mm, width_mm)]

    def rank(self, grade: str) -> int:
        return self.grades.index(grade)


_DESIGN_LIMITS_MM = {
    "aci-224r-dry": 0.41,
    "aci-224r-moist": 0.30,
    "aci-224r-deicing": 0.18,
    "aci-224r-seawater": 0.15,
    "aci-224r-water-retaining": 0.10,
    "eurocode-2-dry": 0.4,
    "eurocode-2-exposed": 0.3,
    "eurocode-2-prestressed": 0.2,
}
_CONDITION_LIMITS_MM = {"aashto-reinforced": (0.30, 1.27), "aashto-prestressed": (0.10, 0.23)}

TABLES = {
    name: SeverityTable(name, ("CS1", "CS2", "CS3"), limits_mm, first_limit_starts_grade=True)
    for name, limits_mm in _CONDITION_LIMITS_MM.items()
} | {name: SeverityTable(name, ("within", "exceeds"), (mm,)) for name, mm in _DESIGN_LIMITS_MM.items()}
DEFAULT_TABLE = TABLES["aashto-reinforced"]
