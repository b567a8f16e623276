"""Sheets to print at true size: the scale marker, and the board for lens calibration."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from edge.errors import UsageError
from edge.records.arrays import Grey
from edge.scaling.marker import CELLS, DICTIONARY

PX_PER_MM = 12
A4_MM = (210, 297)
_MARGIN_MM = 15


def print_marker(side_mm: float, path: Path) -> None:
    if not 10 <= side_mm <= 500:
        raise UsageError(f"--size-mm is {side_mm:g}; a marker may be 10 to 500 mm")
    dictionary = cv2.aruco.getPredefinedDictionary(DICTIONARY)
    marker = np.asarray(cv2.aruco.generateImageMarker(dictionary, 0, round(side_mm * PX_PER_MM)), np.uint8)
    quiet_zone = np.pad(marker, len(marker) // CELLS, constant_values=255)
    edge = np.pad(np.zeros(quiet_zone.shape, bool), 2, constant_values=True)
    dashes = edge & (np.add(*np.ogrid[: len(edge), : len(edge)]) // (2 * PX_PER_MM) % 2 == 0)
    print_sheet(
        np.where(dashes, np.uint8(0), np.pad(quiet_zone, 2, constant_values=255)),
        f"Print at 100% and cut off the dashes. The black square must measure {side_mm:g} mm.",
        path,
    )


def print_sheet(pattern: Grey, caption: str, path: Path) -> None:
    """Centred on A4, or on a larger sheet if need be."""
    if path.suffix.lower() not in (".pdf", ".png"):
        raise UsageError(f"{path}: a sheet to print is a .pdf or a .png")
    height, width = pattern.shape
    margin = _MARGIN_MM * PX_PER_MM
    size = max(A4_MM[0] * PX_PER_MM, width + margin), max(A4_MM[1] * PX_PER_MM, height + 3 * margin)
    sheet = Image.new("L", size, 255)
    sheet.paste(Image.fromarray(pattern), ((size[0] - width) // 2, (size[1] - height) // 2))
    below = size[0] / 2, (size[1] + height) / 2 + margin / 2
    ImageDraw.Draw(sheet).text(below, caption, 0, ImageFont.load_default(4 * PX_PER_MM), anchor="mm")
    path.parent.mkdir(parents=True, exist_ok=True)
    sheet.convert("1", dither=Image.Dither.NONE).save(path, dpi=(25.4 * PX_PER_MM,) * 2)
