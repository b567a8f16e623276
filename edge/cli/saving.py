"""The pictures that `--save` writes."""

import re
from pathlib import Path

import cv2

from edge.pictures import decode_colour
from edge.pictures.folders import BRISQUE_ENDING, MASK_ENDING, OVERLAY_ENDING
from edge.pictures.jpeg import LONGEST_SIDE_PX, encode_jpeg
from edge.pictures.reducing import reduced
from edge.records.findings import Findings
from edge.records.frame import Frame
from edge.records.result import Record
from edge.vision.drawing import draw_overlay
from edge.vision.gate.score_map import draw_score_map
from edge.vision.thermal.picture import beside_temperatures


def save_pictures(folder: Path, record: Record, frame: Frame, findings: Findings) -> dict[str, str]:
    """The paths written, by kind. The frame's id keeps apart photographs that share a name."""
    readable = re.sub(r"[^\w-]+", "-", Path(frame.source).stem)[:50]
    overlay = decode_colour(frame.original, frame.source)
    draw_overlay(overlay, record)
    if frame.thermogram:
        overlay = beside_temperatures(overlay, frame.thermogram.celsius, record)
    files = {
        "overlay": (OVERLAY_ENDING, encode_jpeg(reduced(overlay, LONGEST_SIDE_PX), 90)),
        "mask": (MASK_ENDING, cv2.imencode(".png", findings.mask)[1].tobytes()),
        "brisque": (
            BRISQUE_ENDING,
            cv2.imencode(".png", draw_score_map(findings.tiles.quality.brisque))[1].tobytes(),
        ),
    }
    folder.mkdir(parents=True, exist_ok=True)
    saved = {}
    for kind, (ending, content) in files.items():
        path = folder / f"{readable}-{record['frame']}{ending}"
        path.write_bytes(content)
        saved[kind] = str(path)
    return saved
