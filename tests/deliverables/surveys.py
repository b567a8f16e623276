"""Small surveys whose every crack is known, for the report and the exports."""

from dataclasses import replace

import cv2
import numpy as np

from edge.records.frame import Frame
from edge.records.scale import Scale
from edge.store import reviews
from edge.store.log import Log
from edge.synthetic.survey import fresh_concrete
from tests.scripted import edge_survey, log_frames, picture

SCALE = Scale("given", 0.1)
WALL_PX, WALL_CRACK_PX = (900, 400), 600


def photo(seed, source, crack_px=0, scale=SCALE, **details):
    """Any crack runs level from x = 20 to 170, with its top edge at y = 100."""
    return replace(picture(seed, crack_px, scale=scale, **details), source=source)


def log_bridge(data):
    """F1-1 is 1.6 mm wide, F2-1 0.6 mm, F3-1 0.8 mm and F6-1 6 px. Frame 4 is clear and frame 5 dark."""
    at = {"latitude": 52.2, "longitude": 0.12}
    frames = [
        photo(1, "bridge/Pier 10/a.png", 16, position=at, captured_at="2027-01-02T10:00:00.000Z"),
        photo(2, "bridge/Pier 2 north/b.png", 6, position=at | {"longitude": 0.1201}),
        photo(3, "bridge/Pier 2 north/c.png", 8),
        photo(4, "bridge/Deck/d.png"),
        photo(5, "bridge/Deck/dark.png", dark=True),
        photo(6, "bridge/Deck/unscaled.png", 6, scale=None),
    ]
    return log_frames(data, frames, survey="bridge")


def log_wall(data):
    """One crack, 0.6 mm wide and 60 mm long, in three overlapping frames that are then merged."""
    wall = fresh_concrete(np.random.default_rng(0), *WALL_PX).clip(115)
    wall[200:206, 150 : 150 + WALL_CRACK_PX] = 40
    wall = cv2.GaussianBlur(wall, (0, 0), 0.8)
    views = (np.ascontiguousarray(wall[:, left : left + 500]) for left in (0, 200, 400))
    frames = [
        Frame(grey, cv2.imencode(".png", grey)[1].tobytes(), ".png", f"wall/{n}.png", scale=SCALE)
        for n, grey in enumerate(views)
    ]
    records = log_frames(data, frames, survey="wall")
    assert edge_survey("merge", "--data", data, "--survey", "wall").exit_code == 0
    return records


def review(data, record, kind, value):
    with Log(data) as log:
        log.write(reviews.add, record["frame"], kind, {record["cracks"][0]["id"]: value})
