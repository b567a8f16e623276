"""What one export is to hold."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sqlite_utils import Database

from edge.errors import InputError
from edge.records.result import Record
from edge.survey.findings import Finding, Selection, survey_cracks, tally_cracks
from edge.survey.grades import Grades
from edge.survey.output import chosen_surveys, natural_order
from edge.survey.reviewed_frames import survey_frames
from edge.survey.scope import merge_state


@dataclass
class Job:
    """Lives within one `Log.read`, so that all it yields belongs to the same moment."""

    db: Database
    surveys: list[str]
    element: str | None
    decimal_comma: bool
    grades: Grades
    remarks: list[str] = field(default_factory=list)  # what the user should know about the file

    @classmethod
    def of(
        cls, db: Database, survey: str | None, element: str | None, decimal_comma: bool, grades: Grades
    ) -> "Job":
        job = cls(db, chosen_surveys(db, survey), element, decimal_comma, grades)
        if element is not None:
            known = {frame["element"] for name in job.surveys for frame in survey_frames(db, name)}
            if element not in known:
                names = ", ".join(map(repr, sorted(known, key=natural_order)))
                raise InputError(f"there is no element {element!r}; the elements are: {names}")
        job.remarks += [
            f"{name} has changed since it was merged, so a crack may be listed twice: merge it again."
            for name in job.surveys
            if merge_state(db, name).stale
        ]
        return job

    def cracks(self, survey: str) -> Iterator[Finding]:
        return survey_cracks(self.db, survey, Selection(element=self.element), order="logged")

    def crack_count(self) -> int:
        selection = Selection(element=self.element)
        return sum(tally.cracks for name in self.surveys for tally in tally_cracks(self.db, name, selection))

    def frames(self, survey: str, *, with_cracks: bool = False) -> Iterator[Record]:
        records = survey_frames(self.db, survey, with_cracks=with_cracks)
        return (record for record in records if self.element in (None, record["element"]))

    def of_every_element(self) -> "Job":
        return replace(self, element=None)
