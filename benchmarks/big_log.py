"""A log of any size, made quickly: a few drawn 20 MP frames, logged over and over at different scales."""

import os
import random
import tempfile
from pathlib import Path

import cv2
import numpy as np

from edge.records.crack import Trace, rescaled
from edge.records.findings import Findings
from edge.records.frame import Frame
from edge.records.scale import Scale
from edge.records.severity import DEFAULT_TABLE
from edge.records.tiles import Quality, Tiles, grid_shape
from edge.store import frames, pictures
from edge.store.log import Log
from edge.synthetic.scene import draw_scene
from edge.vision.width import measure_cracks
from tests.scripted import log_frames

SURVEY = "viaduct"
PICTURES = 3
FRAMES_PER_ELEMENT = 500


class _Known:
    """Stands in for the detector, so that each frame has just the cracks that were drawn."""

    model_id = "drawn"

    def __init__(self, drawn, blurred_rows):
        self._traces = [Trace((c.path_px,), (np.full(len(c.path_px), 9, np.float32),), 0.9) for c in drawn]
        self._blurred_rows = blurred_rows

    def inspect(self, frame):
        grid = np.zeros(grid_shape(*frame.grey.shape), bool)
        cracked, reasons = grid.copy(), np.full(grid.shape, "", "U8")
        reasons[: self._blurred_rows] = "defocus"
        for trace in self._traces:
            columns, rows = (trace.paths_px[0].T // 224).astype(int)
            cracked[rows.clip(0, grid.shape[0] - 1), columns.clip(0, grid.shape[1] - 1)] = True
        brisque = np.random.default_rng(0).uniform(10, 40, grid.shape).astype(np.float32)
        tiles = Tiles(cracked, grid, Quality(brisque, reasons, 0.8), *frame.grey.shape)
        return Findings(tiles, measure_cracks(frame.grey, self._traces, frame.scale), frame.grey, 0.001, 0.1)


def _template(seed: int, crack_count: int) -> tuple[dict, bytes]:
    scene = draw_scene(seed, crack_count=-(-2 * crack_count // 3))  # every other one has a branch
    colour = cv2.cvtColor(scene.grey, cv2.COLOR_GRAY2BGR)
    jpeg = cv2.imencode(".jpg", colour, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
    frame = Frame(scene.grey, jpeg, ".jpg", "template.jpg", scale=Scale("given", 0.1), simulated=True)
    with tempfile.TemporaryDirectory() as scratch:
        [record] = log_frames(
            Path(scratch), [frame], script=_Known(scene.cracks[:crack_count], 2 * (seed == 1))
        )
    return record, jpeg


def build_log(folder: Path, frame_count: int = 20_000, cracks_per_frame: int = 10) -> None:
    """One survey, SURVEY. Every frame has a picture file of its own, though most are hard links."""
    templates = [_template(seed, cracks_per_frame) for seed in range(PICTURES)]
    rng = random.Random(0)

    def add(db, numbers):
        for number in numbers:
            template, jpeg = templates[number % PICTURES]
            picture = pictures.name_for(SURVEY, f"{number:032x}", ".jpg")
            if number < PICTURES:
                pictures.write(folder, picture, jpeg)
            else:
                os.link(
                    folder / pictures.name_for(SURVEY, f"{number % PICTURES:032x}", ".jpg"), folder / picture
                )
            frames.add(
                db, _copy(template, number, picture, rng), picture=picture, content_sha256=f"{number:064x}"
            )

    with Log(folder) as log:
        for start in range(0, frame_count, 500):
            log.write(add, range(start, min(start + 500, frame_count)))


def _copy(template: dict, number: int, picture: str, rng: random.Random) -> dict:
    frame_id, mm_per_px = f"{rng.getrandbits(80):020x}", round(rng.uniform(0.03, 0.22), 5)
    cracks = [
        rescaled(crack, mm_per_px, 0.03, DEFAULT_TABLE)
        | {"id": f"{frame_id}-{n}", "confidence": round(rng.uniform(0.5, 1), 3)}
        for n, crack in enumerate(template["cracks"], 1)
    ]
    along, across = divmod(number, 20)
    return template | {
        "survey": SURVEY,
        "frame": frame_id,
        "sequence": number + 1,
        "source": f"{SURVEY}/Span {number // FRAMES_PER_ELEMENT + 1}/DSC{number:05}.jpg",
        "position": {
            "latitude": 46.5 + across * 4e-6,
            "longitude": 7.5 + along * 6e-6,
            "chainage_m": along / 2,
        },
        "mm_per_px": mm_per_px,
        "scale": Scale("given", mm_per_px).as_record(),
        "finest_crack_mm": round(mm_per_px, 3),
        "cracks": cracks,
        "alerts": [],
        "picture": picture,
    }
