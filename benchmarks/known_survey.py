"""Logs of surveys whose cracks are known, made without the cost or the quirks of a detector.

Everything after tracing is real: widths, records, pictures and the log.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from edge.config import Config
from edge.pictures.jpeg import encode_jpeg
from edge.pipeline import Pipeline
from edge.records.crack import Trace
from edge.records.findings import Findings
from edge.records.frame import Frame
from edge.records.tiles import Quality, Tiles, grid_shape
from edge.vision.width import measure_cracks


@dataclass
class Shot:
    grey: np.ndarray
    traces: list
    blur_px: float = 0.8
    unjudged: bool | np.ndarray = False  # for each tile
    details: dict = field(default_factory=dict)  # of the Frame


def traces_in_view(cracks, homography, frame_px):
    """Each stretch of the drawn cracks that a frame shows, as a detector would trace it."""
    traces, back = [], np.linalg.inv(homography)
    for crack in cracks:
        path = cv2.perspectiveTransform(crack.path_px[None], back)[0]
        shown = np.flatnonzero(((path > 2) & (path < np.subtract(frame_px, 3))).all(axis=1))
        for run in np.split(shown, np.flatnonzero(np.diff(shown) > 1) + 1):
            if len(run) > 8:
                zoom = np.ptp(path[run], axis=0).sum() / np.ptp(crack.path_px[run], axis=0).sum()
                traces.append(Trace((path[run],), (crack.widths_px[run] * zoom + 2,), 0.9))
    return traces


class _Told:
    model_id = "known"
    shot: Shot

    def inspect(self, frame):
        nothing = np.zeros(grid_shape(*frame.grey.shape), bool)
        reasons = np.where(nothing | self.shot.unjudged, "defocus", "")
        quality = Quality(nothing + np.float32(20), reasons, self.shot.blur_px)
        tiles = Tiles(nothing, nothing, quality, *frame.grey.shape)
        return Findings(tiles, measure_cracks(frame.grey, self.shot.traces, frame.scale), frame.grey, 0, 0)


def log_shots(data, shots, survey):
    """Returns the id of each shot's frame."""
    told, ids = _Told(), []
    with Pipeline(Config(data=data), told, "rig") as pipeline:
        for told.shot in shots:
            grey = told.shot.grey
            frame = Frame(grey, encode_jpeg(grey, 92), ".jpg", f"{len(ids):03}.jpg", **told.shot.details)
            ids.append(pipeline.process(frame, survey, photograph=True).record["frame"])
    return ids
