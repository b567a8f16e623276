"""The report: one HTML file that needs nothing else, and prints well."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlite_utils import Database

from edge.errors import InputError
from edge.records.counts import counted
from edge.records.tiles import ADVICE, CLEAR_COVERAGE
from edge.survey.findings import tally_cracks
from edge.survey.grades import NO_SCALE, UNRESOLVED, Grades
from edge.survey.output import chosen_surveys, replacing
from edge.survey.report import wording
from edge.survey.report.chapter import Chapter, compose
from edge.survey.report.mosaics import MAX_CRACKS_DRAWN
from edge.survey.report.schedule import DOUBTFUL

MAX_CRACKS = 250_000  # the schedule is built in memory


@dataclass(frozen=True)
class Options:
    client: str | None
    inspector: str | None
    logo: str | None  # a data URL
    close_ups: int
    grades: Grades


def write_report(db: Database, folder: Path, survey: str | None, options: Options, out: Path) -> list[str]:
    """A chapter for the survey, or for each if none is named. Returns what its author should know."""
    surveys = chosen_surveys(db, survey)
    remarks: list[str] = []
    if sum(tally.cracks for name in surveys for tally in tally_cracks(db, name)) > MAX_CRACKS:
        raise InputError(f"a report lists {MAX_CRACKS:,} cracks at most: merge them, or give --survey")

    def chapters() -> Iterator[Chapter]:
        for name in surveys:
            chapter = compose(db, folder, name, options.grades, options.close_ups)
            remarks.extend(f"{name}: {remark}" for remark in _remarks(chapter, options.grades))
            yield chapter

    template = _environment().get_template("report.html")
    pieces = template.generate(vars(options), surveys=surveys, chapters=chapters(), today=date.today())
    with replacing(out, folder) as file, file.open("w", encoding="utf-8", errors="replace") as stream:
        stream.writelines(pieces)
    return remarks


def _remarks(chapter: Chapter, grades: Grades) -> Iterator[str]:
    coverage = chapter.coverage
    if chapter.stale or (coverage.counts["unmerged"] > 1 and chapter.schedule.counted):
        yield "if its frames overlap, run edge-survey merge first, so that each crack counts once."
    if missing := [close_up.entry.number for close_up in chapter.close_ups if close_up.missing]:
        yield f"no picture could be shown of {counted(len(missing), 'crack')}, such as {missing[0]}."
    for name in coverage.means["severity_table"].keys() - grades.tables.keys() - {None}:
        yield f"to print the limits of the severity table {name!r}, give its config with --config."


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        figure=wording.figure,
        judged=wording.share_judged,
        span=wording.length_text,
        time=wording.time_text,
        css_text=lambda text: "".join(f"\\{ord(character):06x}" for character in text),
    )
    environment.globals.update(
        ADVICE=ADVICE,
        CLEAR_COVERAGE=CLEAR_COVERAGE,
        DOUBTFUL=DOUBTFUL,
        MAX_CRACKS_DRAWN=MAX_CRACKS_DRAWN,
        NO_SCALE=NO_SCALE,
        UNRESOLVED=UNRESOLVED,
        version=version("edge-capture"),
    )
    return environment
