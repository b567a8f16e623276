"""A frame's picture, in a form that any browser shows just as it was analysed."""

import io
from pathlib import Path

from flask import Response, send_file
from PIL import Image

from edge.errors import InputError
from edge.pictures import decode_colour
from edge.pictures.jpeg import LONGEST_SIDE_PX, encode_jpeg
from edge.pictures.metadata import read_metadata
from edge.pictures.reducing import reduced
from edge.store import pictures

QUALITY = 97


def picture_file(folder: Path, picture: str | None) -> Path:
    if picture is None:
        raise InputError("this log holds no picture for this frame")
    path = pictures.locate(folder, picture).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise InputError(f"{picture} is a link that leads out of the data folder")
    if not path.is_file():
        raise InputError(f"{picture} is missing from the data folder")
    return path


def send_picture(path: Path, *, radiometric: bool) -> Response:
    """Browsers differ from our reader over turning, bit depth and alpha, so only plain JPEGs go as is."""
    if not radiometric and _is_upright_jpeg(path):
        return send_file(path, "image/jpeg")
    picture = reduced(decode_colour(path.read_bytes(), path.name), LONGEST_SIDE_PX)
    return send_file(io.BytesIO(encode_jpeg(picture, QUALITY)), "image/jpeg")


def _is_upright_jpeg(path: Path) -> bool:
    try:
        with Image.open(path, formats=["JPEG"]) as image:
            return read_metadata(image).orientation == 1
    except OSError:
        return False  # the reader will say what is wrong with it
