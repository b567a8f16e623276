"""All that the report says about one survey."""

from dataclasses import dataclass
from pathlib import Path

from sqlite_utils import Database

from edge.store import merges
from edge.survey.findings import Selection, survey_cracks, tally_cracks
from edge.survey.geometry import sightings_of
from edge.survey.grades import Grades
from edge.survey.output import natural_order
from edge.survey.report.close_ups import CloseUp, illustrate
from edge.survey.report.coverage import Coverage
from edge.survey.report.mosaics import Mosaic, draw_mosaics
from edge.survey.report.plan import Plan, Station, draw_plan
from edge.survey.report.schedule import Schedule
from edge.survey.reviewed_frames import survey_frames
from edge.survey.scope import merge_state


@dataclass
class Chapter:
    survey: str
    coverage: Coverage
    schedule: Schedule
    elements: list[str]
    close_ups: list[CloseUp]
    mosaics: list[Mosaic]
    joined_surfaces: int  # of two or more frames
    plan: Plan | None
    stale: bool
    rejected: int
    waiting: int  # frames that were taken and never analysed


def compose(db: Database, folder: Path, survey: str, grades: Grades, close_up_count: int) -> Chapter:
    state = merge_state(db, survey)
    surfaces = {surface["id"]: surface for surface in merges.surfaces(db, survey, among=state.surface_ids)}

    schedule, tones = Schedule(surfaces), dict[str, str]()
    close_ups: list[CloseUp] = []
    for finding in survey_cracks(db, survey):
        entry = schedule.add(finding)
        if not finding.doubtful:
            for frame_id, _ in sightings_of(db, finding):
                tones.setdefault(frame_id, grades.tone(entry.group))
        if len(close_ups) < close_up_count:
            close_ups.append(CloseUp(entry, finding))
    illustrate(db, folder, surfaces, close_ups)

    coverage, stations = Coverage(surfaces), []
    for frame in survey_frames(db, survey):
        coverage.add(frame)
        plain = "unknown" if frame["verdict"] == "cracked" else frame["verdict"]
        stations.append(Station(frame["position"] or {}, frame["element"], tones.get(frame["frame"], plain)))

    joined = [surface for surface in surfaces.values() if surface["frame_count"] > 1]
    return Chapter(
        survey,
        coverage,
        schedule,
        sorted(coverage.elements, key=natural_order),
        close_ups,
        draw_mosaics(db, survey, joined, grades),
        len(joined),
        draw_plan(stations),
        state.stale,
        sum(tally.cracks for tally in tally_cracks(db, survey, Selection(reviews=["rejected"]))),
        db.table("pending").count_where("survey = ?", [survey]),
    )
