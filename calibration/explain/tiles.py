"""Which tile of which picture to explain."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from calibration.explain.classifier import ClassifierSubject
from calibration.explain.network import NetworkSubject
from calibration.explain.subject import Subject
from edge.errors import InputError, UsageError
from edge.pictures import read_frame
from edge.records.arrays import Grey
from edge.records.frame import Frame
from edge.records.result import Record
from edge.records.tiles import TILE_PX, grid_shape, tile_sums
from edge.store import frames, pictures
from edge.store.log import Log
from edge.vision.gate.windows import window_starts_px
from edge.vision.inspector import open_detector
from edge.vision.model_folder import Model
from edge.vision.papers.classifier import TileClassifier
from edge.vision.papers.methods import METHODS
from edge.vision.runtime import CPU
from edge.vision.tracing import trace_cracks

Tile = tuple[int, int]  # row and column
MIN_SIDE_PX = 32


def logged_frame(data: Path, frame_id: str) -> tuple[Frame, Record]:
    with Log(data, read_only=True) as log:
        record = log.read(frames.load, frame_id)
        row = log.read(
            lambda db: db.execute("SELECT picture FROM frames WHERE id = ?", [frame_id]).fetchone()
        )
    if record is None:
        raise InputError(f"the log in {data} has no frame {frame_id!r}: give the `frame` of a record")
    if row[0] is None:
        raise InputError(f"{data} does not hold the picture of frame {frame_id}: pull it from its device")
    return read_frame(pictures.locate(data, row[0])), record


def check_explainable(frame: Frame) -> None:
    if frame.thermogram and not frame.thermogram.has_photograph:
        raise InputError(f"{frame.source} holds only temperatures, which the model does not look at")
    if min(frame.grey.shape) < MIN_SIDE_PX:
        raise InputError(f"{frame.source} is too small to explain: each side needs {MIN_SIDE_PX} pixels")


def most_cracked_tile(model: Model, grey: Grey, record: Record | None) -> Tile:
    """The one with the greatest length of crack; in a picture without any, the middle one."""
    if record:
        paths_px = [path for crack in record["cracks"] for path in crack["paths_px"]]
    else:
        with ThreadPoolExecutor() as pool:
            traces = trace_cracks(open_detector(model, CPU).detect(grey, pool, None))
        paths_px = [path for trace in traces for path in trace.paths_px]
    lines = np.zeros_like(grey)
    cv2.polylines(lines, [np.rint(path).astype(np.int32) for path in paths_px], False, (1,))
    lengths_px = tile_sums(lines)
    if not lengths_px.any():
        return len(grey) // (2 * TILE_PX), grey.shape[1] // (2 * TILE_PX)
    return divmod(int(lengths_px.argmax()), int(lengths_px.shape[1]))


def window_of(tile: Tile, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """A sliver at the edge borrows its surroundings, as it does when it is judged."""
    rows, columns = grid_shape(*shape)
    if tile[0] >= rows or tile[1] >= columns:
        raise UsageError(
            f"--tile {tile[0]},{tile[1]}: this picture's tiles run from 0,0 to {rows - 1},{columns - 1}"
        )
    top, left = (window_starts_px(side_px)[index] for index, side_px in zip(tile, shape, strict=True))
    return slice(top, top + TILE_PX), slice(left, left + TILE_PX)


def subject_of(model: Model, grey: Grey, window: tuple[slice, slice]) -> Subject:
    if model.manifest.method in METHODS:
        return ClassifierSubject(TileClassifier(model), model.manifest.method, grey[window])
    return NetworkSubject(model, grey, window)
