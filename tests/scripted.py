"""Frames whose findings are known in advance, for tests of what is done with findings.

The log and the link must cope with results that no picture can be relied on to give, such as thousands of
cracks. Everything after tracing is real.
"""

import sqlite3
from contextlib import closing

import cv2
import numpy as np
from click.testing import CliRunner

from edge.cli.survey import main
from edge.config import Config
from edge.pipeline import Pipeline
from edge.records.crack import Trace
from edge.records.findings import Findings
from edge.records.frame import Frame
from edge.records.tiles import Quality, Tiles, grid_shape
from edge.vision.width import measure_cracks

SIDE_PX = 224


def picture(seed, crack_px=0, length_px=150, dark=False, **details):
    """Grey concrete, with a level crack of this width through the middle."""
    grey = np.random.default_rng(seed).integers(150, 170, (SIDE_PX, SIDE_PX), np.uint8)
    grey[100 : 100 + crack_px, 20 : 20 + length_px] = 40
    grey = cv2.GaussianBlur(grey, (0, 0), 0.8) // (20 if dark else 1)
    return Frame(grey, cv2.imencode(".png", grey)[1].tobytes(), ".png", f"{seed}.png", **details)


class Script:
    """Finds the crack that `picture` drew, `copies` times over."""

    def __init__(self, model_id="scripted", confidence=0.95, copies=1):
        self.model_id, self.confidence, self.copies = model_id, confidence, copies
        self.calls = 0

    def inspect(self, frame):
        self.calls += 1
        dark = frame.grey.max() < 20
        mask = (frame.grey < 100) & ~dark
        cracks = (
            measure_cracks(frame.grey, [self._trace(mask)], frame.scale) * self.copies if mask.any() else ()
        )
        grid = np.zeros(grid_shape(*mask.shape), bool)
        quality = Quality(grid + np.float32(20), np.full(grid.shape, "dark" if dark else ""), 0.8)
        tiles = Tiles(grid | bool(cracks), grid, quality, *mask.shape)
        return Findings(tiles, cracks, mask.astype(np.uint8) * 255, float(mask.mean()), float(mask.mean()))

    def _trace(self, mask):
        rows, columns = np.nonzero(mask)
        xs = np.arange(columns.min(), columns.max(), 2)
        path = np.column_stack([xs, np.full(len(xs), rows.mean())]).astype(np.float32)
        return Trace((path,), (np.full(len(xs), np.ptp(rows) + 1, np.float32),), self.confidence)


class Switches:
    """Notes what the daemon would be told to do."""

    def __init__(self):
        self.told = []

    def __getattr__(self, name):
        return lambda *arguments: self.told.append((name, *arguments))


def open_pipeline(
    data, url=None, *, script=None, device="rig", controls=None, deliver=True, mqtt=(), **tables
):
    config = Config(data=data, mqtt={"url": url, "linger_s": 60, **dict(mqtt)}, **tables)
    return Pipeline(config, script or Script(), device, controls=controls, deliver=deliver)


def log_frames(data, frames, url=None, survey="pier", **options):
    """Log them as a run of its own would, and return their records."""
    with open_pipeline(data, url, **options) as pipeline:
        return [pipeline.process(frame, survey, photograph=True).record for frame in frames]


def column(data, query):
    with closing(sqlite3.connect(data / "log.db", timeout=30)) as db, db:
        return [row[0] for row in db.execute(query)]


def edge_survey(*arguments, **options):
    return CliRunner().invoke(
        main, [str(argument) for argument in arguments], catch_exceptions=False, **options
    )
