"""The temperatures as a picture, beside a frame's overlay."""

from typing import Any

import cv2
import numpy as np

from edge.records.arrays import Floats
from edge.records.thermal import Placement
from edge.vision.drawing import Picture, draw_findings
from edge.vision.thermal import MIN_SPREAD_C

_FONT, _WHITE = cv2.FONT_HERSHEY_SIMPLEX, (255, 255, 255)


def beside_temperatures(overlay: Picture, celsius: Floats, record: dict[str, Any]) -> Picture:
    """The same findings are drawn on both halves, and a colour scale runs below."""
    thermal, (height_px, width_px) = record["thermal"], overlay.shape[:2]
    coldest_c, warmest_c = np.percentile(celsius, (0.2, 99.8))
    warmest_c = max(warmest_c, coldest_c + MIN_SPREAD_C)  # or else noise would look like a pattern
    colours = _colours((celsius - coldest_c) / (warmest_c - coldest_c))
    placement = Placement((0, 0), min(height_px / len(celsius), width_px / celsius.shape[1]))
    if box_px := thermal["box_px"]:
        placement = Placement.of_box(box_px, celsius.shape)
    panel = np.asarray(cv2.warpAffine(colours, placement.matrix, (width_px, height_px)), np.uint8)
    if box_px:
        draw_findings(panel, record)
    both = np.hstack([overlay, panel])
    note = {"judged": "", "low_contrast": "too little contrast to judge", "unaligned": "not aligned"}
    return np.vstack([both, _legend(both.shape[1], coldest_c, warmest_c, note[thermal["status"]])])


def _colours(shares: Floats) -> Picture:
    levels = np.rint(np.clip(shares, 0, 1) * 255).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), np.uint8)


def _legend(width_px: int, coldest_c: float, warmest_c: float, note: str) -> Picture:
    legend = np.zeros((36, 1200, 3), np.uint8)
    legend[10:26, 720:1080] = _colours(np.linspace(0, 1, 360)[None])
    for left_px, text in ((12, note), (625, f"{coldest_c:.1f} C"), (1095, f"{warmest_c:.1f} C")):
        cv2.putText(legend, text, (left_px, 24), _FONT, 0.6, _WHITE, 1, cv2.LINE_AA)
    return np.asarray(cv2.resize(legend, (width_px, round(width_px * 36 / 1200))), np.uint8)
