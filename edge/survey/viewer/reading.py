"""The addresses that only read."""

import io
from dataclasses import asdict

from flask import Blueprint, Response, abort, request, send_file

from edge.config import Config
from edge.store import merges
from edge.store.log import Log
from edge.survey.findings import STANDING, Order, Review, Selection, survey_cracks
from edge.survey.grades import Grades
from edge.survey.scope import check_survey, survey_names
from edge.survey.viewer import lists, sheets
from edge.survey.viewer.lists import Row
from edge.survey.viewer.picture import picture_file, send_picture


class CrackQuery(lists.Page):
    order: Order = "worst"
    review: Review | None = None
    element: str | None = None
    severity: str | None = None
    min_width_mm: float | None = None
    text: str | None = None

    @property
    def selection(self) -> Selection:
        filters = self.model_dump(include=set(asdict(Selection())))
        return Selection(reviews=[self.review] if self.review else STANDING, **filters)


def reading(log: Log, config: Config) -> Blueprint:
    api = Blueprint("reading", __name__)

    def survey() -> str:
        return log.read(check_survey, request.args["survey"])

    def limit() -> int:
        return lists.Page.model_validate(request.args.to_dict()).limit

    @api.get("/log")
    def about() -> Row:
        levels = Grades(config.severity.known).levels
        return {"folder": log.folder.resolve().name, "surveys": log.read(survey_names), "levels": levels}

    @api.get("/surveys")
    def surveys() -> list[Row]:
        return log.read(lists.surveys)

    @api.get("/summary")
    def summary() -> Row:
        return log.read(lists.summary, survey())

    @api.get("/cracks")
    def cracks() -> list[Row]:
        name, wanted = survey(), CrackQuery.model_validate(request.args.to_dict())
        found = log.read(
            lambda db: list(survey_cracks(db, name, wanted.selection, order=wanted.order, limit=wanted.limit))
        )
        return list(map(sheets.listed, found))

    @api.get("/frames")
    def frames() -> list[Row]:
        return log.read(lists.frame_page, survey(), lists.FrameQuery.model_validate(request.args.to_dict()))

    @api.get("/places")
    def places() -> Row:
        return log.read(lists.places, survey())

    @api.get("/retakes")
    def retakes() -> Row:
        return log.read(lists.retakes, survey(), limit())

    @api.get("/frame")
    def frame() -> Row:
        return log.read(sheets.frame_sheet, request.args["id"])

    @api.get("/picture")
    def picture() -> Response:
        record = log.read(sheets.logged, request.args["id"])
        return send_picture(picture_file(log.folder, record["picture"]), radiometric="thermal" in record)

    @api.get("/surfaces")
    def surfaces() -> list[Row]:
        return log.read(sheets.surfaces, survey(), limit())

    @api.get("/surface")
    def surface() -> Row:
        return log.read(sheets.surface_sheet, survey(), request.args["id"])

    @api.get("/mosaic")
    def mosaic() -> Response:
        jpeg = log.read(merges.mosaic, request.args["id"]) or abort(404, "this surface has no mosaic")
        return send_file(io.BytesIO(jpeg), "image/jpeg")

    return api
