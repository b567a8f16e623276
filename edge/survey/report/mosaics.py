"""The largest merged surfaces, each with its cracks and what was not seen."""

from dataclasses import dataclass

from sqlite_utils import Database

from edge.pictures import decode_colour
from edge.records.scale import Scale
from edge.store import merges
from edge.survey.findings import Selection, survey_cracks
from edge.survey.geometry import on_surface
from edge.survey.grades import Grades, grade_of
from edge.survey.report.coverage import Surface
from edge.survey.report.figures import Figure, embedded

MAX_MOSAICS, MAX_CRACKS_DRAWN = 12, 500
_HEIGHT, _FONT_SIZE = 900, 15
_PICTURE = 1400, 160_000  # the longest side in pixels, and the bytes


@dataclass
class Mosaic:
    surface: Surface
    figure: Figure
    cracks_drawn: int


def draw_mosaics(db: Database, survey: str, surfaces: list[Surface], grades: Grades) -> list[Mosaic]:
    largest = sorted(surfaces, key=lambda surface: -surface["frame_count"])[:MAX_MOSAICS]
    return [_mosaic(db, survey, surface, grades) for surface in surfaces if surface in largest]


def _mosaic(db: Database, survey: str, surface: Surface, grades: Grades) -> Mosaic:
    figure = Figure((0, 0, surface["width_px"], surface["height_px"]), _HEIGHT)
    if jpeg := merges.mosaic(db, surface["id"]):
        figure.picture = embedded(decode_colour(jpeg, f"surface {surface['number']}"), *_PICTURE)
    figure.add_bar(Scale("surface", surface["mm_per_px"]) if surface["mm_per_px"] else None, (0, 0))
    figure.draw("hole", [hole["outline_px"] for hole in surface["holes"]], closed=True)
    findings = list(survey_cracks(db, survey, Selection(surface_id=surface["id"]), limit=MAX_CRACKS_DRAWN))
    for finding in findings:
        if crack := on_surface(db, finding):
            figure.draw(
                f"crack {'doubtful' if finding.doubtful else grades.tone(grade_of(finding))}",
                crack["paths_px"],
            )
            figure.label(crack["max_width_at_px"] or crack["paths_px"][0][0], finding.number, _FONT_SIZE)
    return Mosaic(surface, figure, len(findings))
