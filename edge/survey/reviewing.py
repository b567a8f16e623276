"""What a reviewer can do. Each function is one piece of work for `Log.write`, except `measure_drawn`."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sqlite_utils import Database

from edge.config import Config
from edge.errors import UsageError
from edge.records.arrays import Grey
from edge.records.crack import Crack, Trace
from edge.records.result import Record
from edge.records.scale import Scale
from edge.store import reviews
from edge.survey.findings import Finding
from edge.survey.geometry import sightings_of
from edge.vision.width import measure_cracks

SHORTEST_LINE_PX = 10
CLICK_ERROR_PX = 2.0  # of the distance between two clicks, at 95%
SCALES_MM_PER_PX = (1e-5, 1e3)
# How far across a drawn line to look for its crack. Nobody says how wide that is, so each is tried in turn.
LOOKS_PX = (9, 20, 44, 88)
MASK_MARGIN_PX = 3

Point = tuple[float, float]


def judge(db: Database, findings: Iterable[Finding], kind: reviews.Kind, value: str | None) -> None:
    """Give cracks a state or a note. It goes on every sighting, where the next merge will find it."""
    by_frame = defaultdict(list)
    for finding in findings:
        for frame_id, sighting_id in sightings_of(db, finding):
            by_frame[frame_id].append(sighting_id)
    for frame_id, sighting_ids in by_frame.items():
        reviews.add(db, frame_id, kind, dict.fromkeys(sighting_ids, value))


def measure_drawn(grey: Grey, record: Record, points_px: Sequence[Point], config: Config) -> dict[str, Any]:
    """A crack's record from a line drawn along it, measured as the model's are. `record` is as logged."""
    points = np.array(points_px, np.float64)
    _check_inside(record, points)
    along_px = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])
    if along_px[-1] < SHORTEST_LINE_PX:
        raise UsageError(f"a drawn crack must be at least {SHORTEST_LINE_PX} pixels long")
    steps_px = np.linspace(0, along_px[-1], int(along_px[-1] / 2))
    path = np.column_stack([np.interp(steps_px, along_px, axis) for axis in points.T])
    scale = record["scale"] and Scale.from_record(record["scale"])

    def measure(line_px: ArrayLike, look_px: float) -> Crack:
        line = np.asarray(line_px, np.float32)
        trace = Trace((line,), (np.full(len(line), look_px, np.float32),), 1.0)
        return measure_cracks(grey, [trace], scale)[0]

    for look_px in LOOKS_PX:
        rough = measure(path, look_px)
        if rough.width_px < look_px / 2:
            break
    # Now that its middle and its width are known, look only as far as a detector's mask would reach.
    crack = measure(rough.paths_px[0], rough.width_px + MASK_MARGIN_PX)
    return crack.as_record(config.severity.as_logged(record["severity_table"]))


def add_drawn(db: Database, frame_id: str, crack: dict[str, Any]) -> str:
    crack_id = reviews.drawn_id(frame_id)
    reviews.add(db, frame_id, "drawn", {crack_id: crack})
    return crack_id


def set_scale(
    db: Database, record: Record, ends_px: Sequence[Point], distance_mm: float, config: Config
) -> None:
    """From two points a known distance apart, on a surface that faces the camera."""
    _check_inside(record, np.array(ends_px))
    apart_px = math.dist(*ends_px)
    if apart_px < SHORTEST_LINE_PX:
        raise UsageError(f"the two points must be at least {SHORTEST_LINE_PX} pixels apart")
    mm_per_px = float(f"{distance_mm / apart_px:.6g}")
    if not SCALES_MM_PER_PX[0] <= mm_per_px <= SCALES_MM_PER_PX[1]:
        raise UsageError(f"{distance_mm:g} mm would make a pixel {mm_per_px:g} mm wide: check the distance")
    doubt = round(CLICK_ERROR_PX / apart_px, 4)
    scale = Scale("clicked", mm_per_px, uncertainty=doubt, tilt_deg=config.scale.tilt_deg)
    ruler = {"ends_px": ends_px, "distance_mm": distance_mm}
    value = {"scale": scale.as_record(), "table": vars(config.severity.as_logged(record["severity_table"]))}
    reviews.add(db, record["frame"], "scale", {None: value | {"ruler": ruler}})


def clear_scale(db: Database, frame_id: str) -> None:
    reviews.add(db, frame_id, "scale", {None: None})


def _check_inside(record: Record, points_px: np.ndarray) -> None:
    size_px = record["picture_width_px"], record["picture_height_px"]
    if ((points_px < -0.5) | (points_px > size_px)).any():
        raise UsageError("a point lies outside the picture")
