"""Small surveys with known cracks, and a way to review them through the viewer's own addresses."""

from dataclasses import replace

import cv2
import numpy as np

from edge.config import Config
from edge.records.frame import Frame
from edge.records.scale import Scale
from edge.store.log import Log
from edge.survey.findings import EVERY_REVIEW, Selection, survey_cracks
from edge.survey.viewer.app import create_app
from edge.synthetic.survey import fresh_concrete
from tests.scripted import picture

TENTH = Scale("given", 0.1)


def photo(seed, crack_px=0, source=None, scale=TENTH, **details):
    frame = picture(seed, crack_px, scale=scale, **details)
    return replace(frame, source=source or frame.source)


def frame_of(grey, source, **details):
    return Frame(grey, cv2.imencode(".png", grey)[1].tobytes(), ".png", source, **details)


def overlapping(count=3, scale=TENTH):
    """Views of one wall, 150 px apart, with one crack 4 px wide that runs through them all."""
    wall = fresh_concrete(np.random.default_rng(1), 1000, 448).clip(120, None)
    wall[220:224, 100:900] = 40
    wall = cv2.GaussianBlur(wall, (0, 0), 0.8)
    return [frame_of(wall[:, 150 * n :][:, :448].copy(), f"wall/{n}.png", scale=scale) for n in range(count)]


def findings(data, survey="pier", **selection):
    with Log(data, read_only=True) as log:
        return log.read(lambda db: list(survey_cracks(db, survey, Selection(EVERY_REVIEW, **selection))))


class Desk:
    def __init__(self, data, **tables):
        self.data, self.log = data, Log(data, read_only=True)
        self.client = create_app(self.log, Config(data=data, **tables)).test_client()

    def get(self, path, status=200, **query):
        response = self.client.get(f"/api/{path}", query_string=query)
        assert response.status_code == status, response.text
        return response.json if response.is_json else response.data

    def post(self, path, status=200, **body):
        response = self.client.post(f"/api/{path}", json=body)
        assert response.status_code == status, response.text
        return response.json

    def decide(self, finding, state):
        self.post("state", frame_id=finding.frame_id, crack_ids=[finding.id], state=state)

    def note(self, finding, note):
        self.post("note", frame_id=finding.frame_id, crack_ids=[finding.id], note=note)

    def scale(self, frame_id, mm_per_px):
        self.post("scale", frame_id=frame_id, ends_px=[[10, 10], [210, 10]], distance_mm=200 * mm_per_px)
