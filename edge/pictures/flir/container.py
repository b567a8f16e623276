"""The records that FLIR spreads over a JPEG's APP1 segments, laid out as ExifTool's tag tables give them."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from edge.pictures.jpeg import decode_jpeg

COUNTS, PHOTOGRAPH, CAMERA, OVERLAP = 0x01, 0x0E, 0x20, 0x2A
SIDE_SAMPLES = range(16, 2049)
MAX_ELONGATION = 4
MAX_PHOTOGRAPH_PX = 50_000_000

_SEGMENT_HEADER_BYTES, _ENTRY_BYTES, _PICTURE_HEADER_BYTES = 8, 32, 32
_JPEG, _PNG = b"\xff\xd8\xff", b"\x89PNG"


class ThermalFileError(Exception):
    """Why a FLIR picture gives no temperatures."""


def read_records(image: Image.Image) -> dict[int, bytes]:
    """By kind. Empty for a picture that is not FLIR's."""
    segments = [body for _, body in getattr(image, "applist", ()) if body.startswith(b"FLIR\0")]
    if not segments:
        return {}
    segments.sort(key=lambda body: body[6:7])  # stable, as some software numbers them all zero
    data = b"".join(body[_SEGMENT_HEADER_BYTES:] for body in segments)
    if not data.startswith(b"FFF\0") or len(data) < 64:
        raise ThermalFileError("its FLIR thermal data is damaged, or of an unknown kind")
    if segments[0][7] and [body[6] for body in segments] != list(range(segments[0][7] + 1)):
        raise ThermalFileError("part of its FLIR thermal data is missing")
    order = ">" if data[20] == 0 else "<"  # the version, about 100, shows it
    directory, entries = struct.unpack_from(f"{order}2I", data, 24)
    if directory + entries * _ENTRY_BYTES > len(data):
        raise ThermalFileError("its FLIR thermal data is truncated")
    spans: dict[int, slice] = {}
    for entry in range(entries):
        kind, start, size = struct.unpack_from(f"{order}H10x2I", data, directory + entry * _ENTRY_BYTES)
        if kind in (COUNTS, PHOTOGRAPH, CAMERA, OVERLAP):
            if start + size > len(data):
                raise ThermalFileError("its FLIR thermal data is truncated")
            spans.setdefault(kind, slice(start, start + size))
    return {kind: data[span] for kind, span in spans.items()}


def byte_order(record: bytes) -> str:
    """For `struct`. Each record starts with a small number in its own order."""
    return ">" if record[0] == 0 and record[1] else "<"


def decode_counts(record: bytes) -> NDArray[np.uint16]:
    """The sensor's readings, which are stored bare or as a PNG."""
    order, content = byte_order(record), record[_PICTURE_HEADER_BYTES:]
    width, height = struct.unpack_from(f"{order}2H", record, 2)
    short, long = sorted((width, height))
    if short not in SIDE_SAMPLES or long not in SIDE_SAMPLES or long > MAX_ELONGATION * short:
        limits = f"{SIDE_SAMPLES[0]} to {SIDE_SAMPLES[-1]}, and at most {MAX_ELONGATION} times the other"
        raise ThermalFileError(f"its temperature field is {width}×{height}; each side must be {limits}")
    if content.startswith(_PNG):
        with _opened(content) as image:
            if image.size != (width, height) or not image.mode.startswith("I"):
                raise ThermalFileError("its temperature field is not the 16-bit picture that it should be")
            counts = np.asarray(image, np.uint16)
        # Most cameras, but not all, swap the bytes. The wrong order turns noise into huge steps.
        return min(counts.byteswap(), counts, key=_roughness)
    if content.startswith(_JPEG) and len(content) != 2 * width * height:
        raise ThermalFileError("its temperatures are compressed as JPEG-LS, which cannot be read")
    if len(content) < 2 * width * height:
        raise ThermalFileError("its temperature field is truncated, or packed in an unknown way")
    return np.frombuffer(content, f"{order}u2", width * height).reshape(height, width).astype(np.uint16)


def decode_photograph(record: bytes) -> NDArray[np.uint8]:
    """The visible photograph in BGR."""
    content = record[_PICTURE_HEADER_BYTES:]
    if not content.startswith((_JPEG, _PNG)):
        raise ThermalFileError("its visible photograph is damaged, or neither JPEG nor PNG")
    with _opened(content) as image:
        if image.width * image.height > MAX_PHOTOGRAPH_PX:
            raise ThermalFileError(f"its visible photograph is past {MAX_PHOTOGRAPH_PX // 10**6} MP")
        if content.startswith(_JPEG):
            return decode_jpeg(content, colour=True)
        planes = np.asarray(image.convert("RGB"))  # which hold Y, Cb and Cr, unless the picture is grey
        if image.mode == "L":
            return planes
        return np.asarray(cv2.cvtColor(np.take(planes, [0, 2, 1], axis=2), cv2.COLOR_YCrCb2BGR), np.uint8)


def decode_overlap(record: bytes) -> tuple[float, int, int]:
    """How much wider the photograph's view is, and the field's offset right and down from its centre."""
    return struct.unpack_from("<f2h", record)


@contextmanager
def _opened(content: bytes) -> Iterator[Image.Image]:
    try:
        Image.open(io.BytesIO(content), formats=("JPEG", "PNG")).verify()  # a PNG's checksums
        with Image.open(io.BytesIO(content), formats=("JPEG", "PNG")) as image:
            yield image
    except (OSError, SyntaxError, ValueError) as error:
        raise ThermalFileError("a picture inside its FLIR thermal data is truncated or corrupt") from error


def _roughness(counts: NDArray[np.uint16]) -> float:
    return sum(float(np.abs(np.diff(counts.astype(np.int32), axis=axis)).mean()) for axis in (0, 1))
