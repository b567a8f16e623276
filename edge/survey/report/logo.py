"""A firm's logo, made small enough to embed."""

import io
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image, ImageOps

from edge.errors import InputError
from edge.survey.report.figures import data_url

MAX_SVG_BYTES, MAX_PIXELS = 2**20, 50_000_000
_SIZE_PX = 900, 300


def read_logo(path: Path) -> str:
    """A data URL. It is shown as a picture, in which an SVG can neither run nor fetch anything."""
    try:
        return _svg(path) if path.suffix.lower() == ".svg" else _bitmap(path)
    except (OSError, SyntaxError, ValueError, LookupError) as error:
        cause = (
            getattr(error, "strerror", None) or "not a whole PNG, JPEG, WebP, GIF, BMP, TIFF or SVG picture"
        )
        raise InputError(f"the logo {path}: {cause}") from error


def _svg(path: Path) -> str:
    if path.stat().st_size > MAX_SVG_BYTES:
        raise InputError(f"the logo {path} is past the limit of 1 MB for an SVG: save it as PNG")
    content = path.read_bytes()
    if ElementTree.fromstring(content).tag != "{http://www.w3.org/2000/svg}svg":
        raise ValueError("a browser would show nothing")
    return data_url("image/svg+xml", content)


def _bitmap(path: Path) -> str:
    with Image.open(path, formats=("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")) as image:
        if image.width * image.height > MAX_PIXELS:
            raise InputError(f"the logo {path} is past the limit of {MAX_PIXELS // 10**6} MP")
        ImageOps.exif_transpose(image, in_place=True)
        logo = image.convert("RGBA")
    logo.thumbnail(_SIZE_PX)
    logo.save(png := io.BytesIO(), "PNG")
    return data_url("image/png", png.getvalue())
