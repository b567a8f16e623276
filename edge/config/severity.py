"""The [severity] table: which widths earn which grade."""

from itertools import pairwise

from pydantic import PositiveFloat, model_validator

from edge.config.section import Section
from edge.errors import UsageError
from edge.records.severity import DEFAULT_TABLE, TABLES, SeverityTable


class OwnTable(Section):
    grades: tuple[str, ...]  # mildest first
    limits_mm: tuple[PositiveFloat, ...]  # the widest crack of each grade but the last

    @model_validator(mode="after")
    def _consistent(self) -> "OwnTable":
        if not self.limits_mm or any(low >= high for low, high in pairwise(self.limits_mm)):
            raise ValueError(f"limits_mm is {list(self.limits_mm)}; give one or more widths, rising")
        if not len(self.grades) == len(set(self.grades) - {""}) == len(self.limits_mm) + 1:
            raise ValueError(
                f"grades is {list(self.grades)}; these limits need {len(self.limits_mm) + 1} different names"
            )
        return self


class SeveritySettings(Section):
    table: str = DEFAULT_TABLE.name  # a built-in table, or one of your own
    tables: dict[str, OwnTable] = {}  # noqa: RUF012 (pydantic copies defaults)

    @model_validator(mode="after")
    def _known(self) -> "SeveritySettings":
        if taken := TABLES.keys() & self.tables.keys():
            raise ValueError(f"{min(taken)!r} is a built-in table; give yours another name")
        if self.table not in (names := [*TABLES, *self.tables]):
            raise ValueError(f"there is no table {self.table!r}; choose one of {', '.join(names)}")
        return self

    @property
    def known(self) -> dict[str, SeverityTable]:
        return TABLES | {name: SeverityTable(name, t.grades, t.limits_mm) for name, t in self.tables.items()}

    @property
    def chosen(self) -> SeverityTable:
        return self.known[self.table]

    def as_logged(self, name: str | None) -> SeverityTable:
        """The table that graded a logged frame, so that its cracks stay comparable with the rest."""
        if name and name not in self.known:
            raise UsageError(f"the log was graded by the table {name!r}: give the --config that defines it")
        return self.known[name or self.table]
