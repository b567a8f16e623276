"""Calibrate the rig's lens from pictures of a ChArUco board."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from calibration.printing import PX_PER_MM, print_sheet
from edge.errors import InputError
from edge.records.arrays import Grey, Points
from edge.records.counts import counted
from edge.records.frame import Frame
from edge.records.position import utc_text
from edge.records.scale import Lens

SQUARES = (9, 12)
SQUARE_MM = 20
FEWEST_PICTURES = 8
FEWEST_CORNERS = 16
LARGEST_ERROR_SHARE = 1 / 2000  # of the picture's long side, and never under a pixel
LARGEST_FOCAL_DOUBT = 0.005
LEAST_REACH = 0.7  # of the way from the picture's centre to its corners
LEAST_TILT_DEG = 12
_SEARCH_SIDE_PX = 2800


def _board() -> cv2.aruco.CharucoBoard:
    # Not the scale marker's dictionary, so that a board is never taken for one.
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_100)
    return cv2.aruco.CharucoBoard(SQUARES, SQUARE_MM, SQUARE_MM * 0.7, dictionary)


def print_board(path: Path) -> None:
    width_px, height_px = (squares * SQUARE_MM * PX_PER_MM for squares in SQUARES)
    pattern = np.asarray(_board().generateImage((width_px, height_px)), np.uint8)
    print_sheet(pattern, "Fix this to something flat. Any size will do, if the squares stay square.", path)


@dataclass
class Sightings:
    """The board's corners in each picture that shows it."""

    size_px: tuple[int, int] = (0, 0)
    on_board_mm: list[Points] = field(default_factory=list)
    in_picture_px: list[Points] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)


def find_boards(frames: Iterable[Frame]) -> Sightings:
    sightings, board = Sightings(), _board()
    for frame in frames:
        corners_px, ids = _find_corners(frame.grey, board)
        if len(ids) < FEWEST_CORNERS or board.checkCharucoCornersCollinear(np.array(ids, np.int32)):
            sightings.unusable.append(frame.source)
            continue
        height, width = frame.grey.shape
        if sightings.in_picture_px and (width, height) != sightings.size_px:
            raise InputError(
                f"{frame.source} is {width}×{height}, but the pictures before it are "
                f"{sightings.size_px[0]}×{sightings.size_px[1]}; use one camera, size and way up"
            )
        sightings.size_px = width, height
        sightings.on_board_mm.append(np.array(board.getChessboardCorners(), np.float32).reshape(-1, 3)[ids])
        sightings.in_picture_px.append(corners_px)
    return sightings


def _find_corners(grey: Grey, board: cv2.aruco.CharucoBoard) -> tuple[Points, list[int]]:
    factor = -(-max(grey.shape) // _SEARCH_SIDE_PX)
    reduced = cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    corners, ids, _, _ = cv2.aruco.CharucoDetector(board).detectBoard(reduced)
    if ids is None:
        return np.empty((0, 2), np.float32), []
    rough_px = (np.reshape(corners, (-1, 1, 2)).astype(np.float32) + 0.5) * factor - 0.5
    until = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 30, 0.01
    exact_px = cv2.cornerSubPix(grey, rough_px, (2 * factor + 1,) * 2, (-1, -1), until)
    return np.reshape(exact_px, (-1, 2)).astype(np.float32), [int(number) for number in ids.flat]


def calibrate(sightings: Sightings) -> dict[str, Any]:
    """The content of a lens file. A calibration that the pictures do not pin down is refused."""
    count, size_px = len(sightings.in_picture_px), sightings.size_px
    if count < FEWEST_PICTURES:
        raise InputError(
            f"the board shows in {count} of {counted(count + len(sightings.unusable), 'picture')}; "
            f"calibration needs {FEWEST_PICTURES} or more"
        )
    corner_px = np.array(size_px) / 2
    reach = np.hypot(*(np.concatenate(sightings.in_picture_px) - corner_px).T).max() / np.hypot(*corner_px)
    if reach < LEAST_REACH:
        raise InputError(
            f"the board gets only {reach:.0%} of the way to the frame's corners; show it there too"
        )

    # A sixth-order term goes wild beyond the last corner seen, and these lenses do not need it.
    flags = cv2.CALIB_FIX_ASPECT_RATIO | cv2.CALIB_FIX_K3
    error_px, matrix, distortion, turns, _, doubts, _, _ = cv2.calibrateCameraExtended(
        sightings.on_board_mm, sightings.in_picture_px, size_px, np.eye(3), np.zeros(5), flags=flags
    )
    if error_px > max(LARGEST_ERROR_SHARE * max(size_px), 1):
        raise InputError(
            f"the corners fit only to {error_px:.1f} px; keep the board flat and the focus fixed"
        )
    facings = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    tilts_deg = np.degrees(np.arccos(np.abs(facings @ facings.T).min().clip(max=1)))
    if tilts_deg < LEAST_TILT_DEG or not doubts[:2].max() < LARGEST_FOCAL_DOUBT * matrix[0, 0]:
        raise InputError(
            f"the board's tilts, up to {tilts_deg:.0f}° apart, do not fix the focal length; "
            "add pictures with it tilted by 20° to 40° each way"
        )

    k1, k2, p1, p2, k3 = (round(float(term), 6) for term in distortion.flat)
    focal_px, x, y = (round(float(matrix[at]), 2) for at in ((0, 0), (0, 2), (1, 2)))
    name = hashlib.sha256(json.dumps([size_px, focal_px, x, y, k1, k2, p1, p2]).encode()).hexdigest()
    return asdict(Lens(f"lens-{name[:10]}", size_px, focal_px, (x, y), (k1, k2, p1, p2, k3))) | {
        "calibrated_at": utc_text(datetime.now(timezone.utc)),
        "pictures": count,
        "error_px": round(error_px, 3),
    }
