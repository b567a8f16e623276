"""JPEG decoding that refuses damaged data.

Most decoders fill in what is missing and carry on, which would let half a picture pass for a whole one.
Here every warning is an error, once the harmless quirks of real cameras have been tidied away.
"""

import re

import numpy as np
import simplejpeg
from numpy.typing import NDArray

LONGEST_SIDE_PX = 65_500
_SEGMENT = re.compile(rb"\xff([^\x00\xff])")
_EXTRA_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
_END = b"\xff\xd9"
_START_OF_SCAN = 0xDA
_SEQUENTIAL = {0xC0, 0xC1}
_METADATA = set(range(0xE0, 0xEE))  # not 0xEE, which names the colour space
_READ_AHEAD_BYTES = 16


def decode_jpeg(data: bytes, *, colour: bool) -> NDArray[np.uint8]:
    """Grey or BGR pixels as stored, not yet turned upright. Raises ValueError if any are damaged."""
    try:
        return _decode_strictly(data, colour)
    except ValueError:
        header, scans = _split_tidily(data)
    try:
        return _decode_strictly(header + scans, colour)
    except ValueError as warning:
        extra = _EXTRA_BYTES.search(str(warning))
        if extra is None:
            raise
        # Some cameras pad with zeros. Zeros that were decoded as well are a lost part of the picture.
        padded = scans.partition(_END)[0]
        padding, extra_bytes = len(padded) - len(padded.rstrip(b"\0")), int(extra[1])
        if not extra_bytes <= padding <= extra_bytes + _READ_AHEAD_BYTES:
            raise
        return _decode_strictly(header + padded[:-extra_bytes] + _END, colour)


def encode_jpeg(pixels: NDArray[np.uint8], quality: int) -> bytes:
    """From grey or BGR pixels."""
    colour = pixels.ndim == 3
    layout = ("BGR", "420") if colour else ("GRAY", "Gray")
    return bytes(simplejpeg.encode_jpeg(np.atleast_3d(pixels), quality, *layout, fastdct=False))


def _decode_strictly(data: bytes, colour: bool) -> NDArray[np.uint8]:
    pixels: NDArray[np.uint8] = simplejpeg.decode_jpeg(data, "BGR" if colour else "GRAY", strict=True)
    return pixels if colour else pixels[:, :, 0]


def _split_tidily(data: bytes) -> tuple[bytes, bytes]:
    """The header, less metadata and stray bytes, and all that follows it."""
    header, offset, sequential = [data[:2]], 2, False
    while match := _SEGMENT.search(data, offset):
        kind = match[1][0]
        offset = match.end() + int.from_bytes(data[match.end() : match.end() + 2], "big")
        segment = data[match.start() : offset]
        sequential |= kind in _SEQUENTIAL
        if kind == _START_OF_SCAN:
            # Some phones leave the three bytes that only progressive scans use at zero.
            header.append(segment[:-3] + b"\x00\x3f\x00" if sequential else segment)
            break
        if kind not in _METADATA:
            header.append(segment)
    return b"".join(header), data[offset:]
