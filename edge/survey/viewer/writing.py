"""The addresses that review. They take only JSON, which no other site's form can send."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from flask import Blueprint, request
from pydantic import BaseModel, ConfigDict, Field
from sqlite_utils import Database

from edge.config import Config
from edge.errors import InputError
from edge.pictures import read_frame
from edge.store.log import Log
from edge.survey import reviewing
from edge.survey.findings import Finding
from edge.survey.reviewing import Point
from edge.survey.scope import check_survey
from edge.survey.viewer import sheets
from edge.survey.viewer.lists import Row
from edge.survey.viewer.merging import Merging
from edge.survey.viewer.picture import picture_file

MOST_NOTE_CHARACTERS = 2000

T = TypeVar("T")


class OfSurvey(BaseModel):
    survey: str


class InFrame(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    frame_id: str


class OfCracks(InFrame):
    crack_ids: set[str]


class Decision(OfCracks):
    state: Literal["confirmed", "rejected"] | None


class Note(OfCracks):
    note: str = Field(max_length=MOST_NOTE_CHARACTERS)


class Drawing(InFrame):
    points_px: list[Point] = Field(min_length=2, max_length=2000)


class Ruler(InFrame):
    ends_px: tuple[Point, Point]
    distance_mm: Annotated[float, Field(gt=0)]


def writing(log: Log, config: Config, merging: Merging) -> Blueprint:
    api = Blueprint("writing", __name__)

    def write(work: Callable[[Database], T]) -> T:
        with Log(log.folder) as writable:
            return writable.write(work)

    @api.post("/state")
    def state() -> Row:
        asked = Decision.model_validate(request.get_json())
        write(lambda db: reviewing.judge(db, _findings(db, asked), "state", asked.state))
        return {}

    @api.post("/note")
    def note() -> Row:
        asked = Note.model_validate(request.get_json())
        write(lambda db: reviewing.judge(db, _findings(db, asked), "note", asked.note.strip()))
        return {}

    @api.post("/drawn")
    def drawn() -> Row:
        asked = Drawing.model_validate(request.get_json())
        record = log.read(sheets.logged, asked.frame_id)
        grey = read_frame(picture_file(log.folder, record["picture"])).grey
        crack = reviewing.measure_drawn(grey, record, asked.points_px, config)
        return {"id": write(lambda db: reviewing.add_drawn(db, asked.frame_id, crack))}

    @api.post("/scale")
    def scale() -> Row:
        asked = Ruler.model_validate(request.get_json())
        record = log.read(sheets.logged, asked.frame_id)
        write(lambda db: reviewing.set_scale(db, record, asked.ends_px, asked.distance_mm, config))
        return {}

    @api.post("/unscale")
    def unscale() -> Row:
        record = log.read(sheets.logged, InFrame.model_validate(request.get_json()).frame_id)
        write(lambda db: reviewing.clear_scale(db, record["frame"]))
        return {}

    @api.post("/merge")
    def merge() -> Row:
        merging.start(log.read(check_survey, OfSurvey.model_validate(request.get_json()).survey))
        return {}

    return api


def _findings(db: Database, asked: OfCracks) -> list[Finding]:
    found = [finding for finding in sheets.findings_in(db, asked.frame_id) if finding.id in asked.crack_ids]
    if len(found) < len(asked.crack_ids):
        raise InputError("that crack has since been merged or analysed again: reload the page")
    return found
