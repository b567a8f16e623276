"""A picture file, whatever its format, depth or rotation, as an upright frame."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from edge.errors import InputError
from edge.pictures.flir import ThermalFileError, read_radiometric
from edge.pictures.jpeg import decode_jpeg
from edge.pictures.lossless import decode_upright
from edge.pictures.metadata import read_metadata
from edge.pictures.orientation import turn_upright
from edge.records.frame import Exif, Frame

MAX_PIXELS = 250_000_000
MAX_FILE_BYTES = 2**31

_SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg", "PNG": ".png", "TIFF": ".tif", "BMP": ".bmp", "WEBP": ".webp"}
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_DNG_VERSION_TAG = 0xC612

Image.MAX_IMAGE_PIXELS = None  # ours is higher, and is checked before decoding
warnings.filterwarnings("ignore", module=r"PIL\.")  # about odd metadata, which is simply left out


def read_frame(path: Path) -> Frame:
    """Raises InputError, naming the file and the cause, unless the whole picture can be read."""
    source = name_text(path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{source}: the file is larger than the limit of {MAX_FILE_BYTES >> 30} GB")
        if not path.is_file():
            raise InputError(f"{source}: not a regular file")
        return decode_frame(path.read_bytes(), source)
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from error


def name_text(path: Path | str) -> str:
    """A name that is not UTF-8 could be neither logged nor published as it is."""
    return os.fsencode(path).decode(errors="backslashreplace")


def decode_frame(data: bytes, source: str) -> Frame:
    with _opened(data, source) as image:
        suffix = _SUFFIXES[str(image.format)]
        metadata = read_metadata(image)
        exif, thermogram = metadata.exif, None
        grey = _pixels(image, data, metadata.orientation, colour=False)  # so a cut FLIR file is refused too
        if radiometric := read_radiometric(image, metadata):
            grey = np.asarray(cv2.cvtColor(radiometric.picture, cv2.COLOR_BGR2GRAY), np.uint8)
            # The lens that the tags describe is the thermal one, not the photograph's.
            exif, thermogram = Exif(exif.make or "FLIR", exif.model), radiometric.thermogram
        return Frame(
            grey=grey,
            original=data,
            suffix=suffix,
            source=source,
            captured_at=metadata.captured_at,
            position=metadata.position,
            exif=exif,
            range_mm=metadata.range_mm,
            thermogram=thermogram,
        )


def decode_colour(data: bytes, source: str) -> NDArray[np.uint8]:
    """The same picture in BGR, for people to look at."""
    with _opened(data, source) as image:
        metadata = read_metadata(image)
        if radiometric := read_radiometric(image, metadata):
            return radiometric.picture
        return _pixels(image, data, metadata.orientation, colour=True)


@contextmanager
def _opened(data: bytes, source: str) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if refusal := _refusal(image):
                raise InputError(f"{source}: {refusal}")
            yield image
    except UnidentifiedImageError as error:
        raise InputError(f"{source}: {_why_unidentified(data)}") from error
    except InputError:
        raise
    except ThermalFileError as error:
        raise InputError(f"{source}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{source}: not enough memory to decode it") from error
    except Exception as error:  # Pillow's parsers raise many kinds on damaged data
        raise InputError(f"{source}: the picture is truncated or corrupt ({error})") from error


def _refusal(image: Image.Image) -> str | None:
    if image.width * image.height > MAX_PIXELS:
        return f"{image.width}×{image.height} pixels is past the limit of {MAX_PIXELS // 10**6} MP"
    if _DNG_VERSION_TAG in getattr(image, "tag_v2", ()):
        return "a raw DNG file cannot be read; develop it to JPEG or TIFF"
    return None


def _why_unidentified(data: bytes) -> str:
    if not data:
        return "the file is empty"
    if data[4:8] == b"ftyp":
        return "HEIC, AVIF and video files cannot be read; export the picture as JPEG"
    if data.startswith((b"\xff\xd8", b"\x89PNG", b"II*\0", b"MM\0*")):
        return "the picture's header is truncated, corrupt or of an unsupported kind"
    return "not a JPEG, PNG, TIFF, BMP or WebP picture"


def _pixels(image: Image.Image, data: bytes, orientation: int, *, colour: bool) -> NDArray[np.uint8]:
    if image.format not in ("JPEG", "MPO"):
        return decode_upright(image, data, colour=colour)
    return turn_upright(decode_jpeg(data, colour=colour), orientation)
