"""The BRISQUE score map of a frame: one cell for each tile, darker where the score is worse."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats

_CELL_PX = 40
_KEY = np.linspace(0, 100, 5, dtype=np.float32)


def draw_score_map(brisque: Floats) -> NDArray[np.uint8]:
    """A BGR picture with each score written in its cell, and the colour key in a row below."""
    rows, columns = brisque.shape
    key_top_px = rows * _CELL_PX + _CELL_PX // 2
    picture = np.full((key_top_px + _CELL_PX, max(columns, len(_KEY)) * _CELL_PX, 3), 255, np.uint8)
    _draw_cells(picture, brisque)
    _draw_cells(picture[key_top_px:], _KEY[None])
    return picture


def _draw_cells(picture: NDArray[np.uint8], scores: Floats) -> None:
    colours = cv2.applyColorMap((255 - 2.55 * scores).round().astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    for (row, column), score in np.ndenumerate(scores):
        top, left = row * _CELL_PX, column * _CELL_PX
        picture[top : top + _CELL_PX, left : left + _CELL_PX] = colours[row, column]
        text, font, size = f"{score:.0f}", cv2.FONT_HERSHEY_SIMPLEX, 0.45
        (width, height), _ = cv2.getTextSize(text, font, size, 1)
        origin = (left + (_CELL_PX - width) // 2, top + (_CELL_PX + height) // 2)
        ink = (0, 0, 0) if score < 45 else (255, 255, 255)
        cv2.putText(picture, text, origin, font, size, ink, 1, cv2.LINE_AA)
