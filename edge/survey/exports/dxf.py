"""A drawing in millimetres. Each merged surface, and each other frame that has cracks, is a panel of it."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np
from ezdxf import units
from ezdxf.filemanagement import new
from numpy.typing import ArrayLike, NDArray

from edge.errors import InputError
from edge.records.scale import Scale
from edge.store import merges
from edge.survey.exports.job import Job
from edge.survey.exports.lines import simplified
from edge.survey.extent import frame_outline_px, unjudged_outlines_px
from edge.survey.findings import Finding
from edge.survey.geometry import best_view, on_surface
from edge.survey.grades import UNRESOLVED, grade_of
from edge.survey.output import natural_order

MAX_CRACKS = 20_000  # the drawing is built in memory, and this many take over 400 MB
PANELS_PER_ROW = 10
TOLERANCE_PX = 0.5  # centre lines are no truer than this

OUTLINES, NOT_JUDGED, TITLES, LABELS = "OUTLINES", "NOT_JUDGED", "TITLES", "LABELS"
_COLOURS = {OUTLINES: 8, NOT_JUDGED: 6, TITLES: 7, LABELS: 7}  # in AutoCAD's index
_TONES = {"high": 1, "middle": 30, "low": 3, "unknown": 4}
_APPLICATION = "EDGE_CAPTURE"

Line = NDArray[np.float64]

logging.getLogger("ezdxf").setLevel(logging.WARNING)


@dataclass
class Panel:
    row: tuple[str, str]  # survey and element
    title: str
    scale: Scale
    outline_px: ArrayLike
    not_judged_px: list[ArrayLike]
    cracks: list[Finding] = field(default_factory=list)


def write_dxf(job: Job, file: Path) -> None:
    total = job.crack_count()
    if total > MAX_CRACKS:
        raise InputError(
            f"a drawing holds {MAX_CRACKS:,} cracks at most, not {total:,}: give --survey or --element"
        )
    panels = [panel for survey in job.surveys for panel in _panels(job, survey)]
    if left_out := total - sum(len(panel.cracks) for panel in panels):
        advice = "Set one in edge-survey view, or with edge-survey reanalyse."
        if left_out == total:
            raise InputError(f"no crack has a scale, so none can be drawn in millimetres. {advice}")
        job.remarks.append(f"Cracks left out for want of a scale: {left_out} of {total}. {advice}")
    drawing = _Drawing(job)
    for _, same_element in groupby(panels, lambda panel: panel.row):
        row = list(same_element)
        for start in range(0, len(row), PANELS_PER_ROW):
            drawing.add_row(row[start : start + PANELS_PER_ROW])
    drawing.save(file)
    if len(panels) > 1:
        job.remarks.append(
            f"The drawing's {len(panels)} panels lie side by side, not where they are on the structure."
        )


def _panels(job: Job, survey: str) -> Iterator[Panel]:
    surfaces = {surface["id"]: surface for surface in merges.surfaces(job.db, survey)}
    panels: dict[str, Panel] = {}
    for frame in job.frames(survey):
        row, surface = (survey, frame["element"]), surfaces.get(frame["surface_id"])
        name = Path(frame["source"]).name + " (simulated)" * frame["simulated"]
        if surface and surface["mm_per_px"] and surface["id"] not in panels:
            others = f" and {surface['frame_count'] - 1} more" * (surface["frame_count"] > 1)
            panels[surface["id"]] = Panel(
                row,
                f"surface {surface['number']}: {name}{others}",
                Scale("surface", surface["mm_per_px"]),
                frame_outline_px(surface["width_px"], surface["height_px"]),
                [hole["outline_px"] for hole in surface["holes"]],
            )
        if frame["scale"] and frame["crack_count"]:  # merged or not: a crack may have been drawn since
            panels[frame["frame"]] = Panel(
                row,
                f"frame {frame['number']}: {name}",
                Scale.from_record(frame["scale"]),
                frame_outline_px(frame["picture_width_px"], frame["picture_height_px"]),
                list(unjudged_outlines_px(frame)),
            )
    for crack in job.cracks(survey):
        if panel := panels.get(crack.surface_id or crack.frame_id):
            panel.cracks.append(crack)
    wanted = (
        panel
        for key, panel in panels.items()
        if panel.cracks or surfaces.get(key, {}).get("frame_count", 1) > 1
    )
    yield from sorted(wanted, key=lambda panel: natural_order(panel.row[1]))


class _Drawing:
    def __init__(self, job: Job) -> None:
        self._db, self._grades = job.db, job.grades
        self._document = new("R2010", units=units.MM)
        self._space = self._document.modelspace()
        self._document.appids.add(_APPLICATION)
        self._document.styles.get(
            "Standard"
        ).dxf.font = "arial.ttf"  # the default has few letters beyond ASCII
        for name, colour in _COLOURS.items():
            self._document.layers.add(name, color=colour)
        self._right_mm = self._bottom_mm = 0.0

    def add_row(self, panels: list[Panel]) -> None:
        left_mm, top_mm = 0.0, self._bottom_mm
        for panel in panels:
            width_mm, height_mm = self._add_panel(panel, left_mm, top_mm)
            left_mm += width_mm * 1.1
            self._right_mm = max(self._right_mm, left_mm)
            self._bottom_mm = min(self._bottom_mm, top_mm - height_mm * 1.1)

    def save(self, file: Path) -> None:
        centre = self._right_mm / 2, self._bottom_mm / 2
        self._document.set_modelspace_vport(max(self._right_mm, -self._bottom_mm, 1), centre)
        self._document.saveas(file)

    def _add_panel(self, panel: Panel, left_mm: float, top_mm: float) -> tuple[float, float]:
        """Returns the width and height that it took, in millimetres."""
        outline_mm = panel.scale.to_mm(panel.outline_px)
        corner_mm, (width_mm, height_mm) = outline_mm.min(axis=0), np.ptp(outline_mm, axis=0)
        text_mm = float(f"{min(width_mm, height_mm) / 45:.1g}")
        origin_mm = left_mm, top_mm - 4 * text_mm

        def place(points_px: ArrayLike) -> Line:
            return np.asarray(((panel.scale.to_mm(points_px) - corner_mm) * (1, -1) + origin_mm).round(3))

        self._text(" / ".join(filter(None, panel.row)), (left_mm, top_mm - 1.5 * text_mm), text_mm, TITLES)
        self._text(panel.title, (left_mm, top_mm - 3.2 * text_mm), text_mm, TITLES)
        self._line(place(panel.outline_px), OUTLINES, closed=True)
        for outline_px in panel.not_judged_px:
            self._line(place(outline_px), NOT_JUDGED, closed=True)
        for crack in panel.cracks:
            self._add_crack(crack, place, text_mm)
        return width_mm, height_mm + 4 * text_mm

    def _add_crack(self, finding: Finding, place: Callable[[ArrayLike], Line], text_mm: float) -> None:
        crack = on_surface(self._db, finding) or best_view(self._db, finding)
        grade = grade_of(finding)
        layer = "CRACK_" + ("UNRESOLVED" if grade == UNRESOLVED else re.sub(r"[^\w -]", "_", grade)[:200])
        if layer not in self._document.layers:
            self._document.layers.add(layer, color=_TONES[self._grades.tone(grade)])
        for path_px in crack["paths_px"]:
            self._line(place(simplified(path_px, TOLERANCE_PX)), layer, number=finding.number)
        width = (
            f"<{finding.width_under_mm or 0:.2f}"
            if grade == UNRESOLVED
            else f"{finding.max_width_mm or 0:.2f}"
        )
        x_mm, y_mm = place(crack["max_width_at_px"] or crack["paths_px"][0][0])[0]
        doubt = " (doubtful)" if finding.doubtful else ""
        self._text(f"{finding.number}  {width} mm{doubt}", (x_mm + text_mm / 2, y_mm), text_mm, LABELS)

    def _line(self, points_mm: Line, layer: str, *, closed: bool = False, number: str | None = None) -> None:
        line = self._space.add_lwpolyline([], close=closed, dxfattribs={"layer": layer})
        # All at once: adding them singly takes quadratic time. The zeros are widths and bulge.
        line.lwpoints.set(np.hstack([points_mm, np.zeros((len(points_mm), 3))]))
        if number:
            line.set_xdata(_APPLICATION, [(1000, number)])

    def _text(self, text: str, at_mm: tuple[float, float], height_mm: float, layer: str) -> None:
        plain = "".join(character if character.isprintable() else " " for character in text[:250])
        # CAD programs read %%, ^ and \U+ as the start of a code.
        plain = re.sub(r"%(?=%)|\^|\\(?=[UM]\+)", r"\g<0> ", plain)
        self._space.add_text(plain, height=height_mm, dxfattribs={"layer": layer, "insert": at_mm})
