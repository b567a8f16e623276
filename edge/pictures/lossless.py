"""PNG, TIFF, BMP and WebP, of any depth, as 8-bit pixels."""

import contextlib
import ctypes
import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, _imaging

_PNG_DEPTH_OFFSET = 24
_UNSEEN = 255  # blank white, which the gate never calls clear

# We report a damaged file ourselves, in one line. The decoders would add lines of their own.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # OpenCV 4.11 has it at the top
with contextlib.suppress(AttributeError, OSError):
    ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(None)


def decode_upright(image: Image.Image, data: bytes, *, colour: bool) -> NDArray[np.uint8]:
    """Grey or BGR pixels, turned by the EXIF tag. Raises OSError or ValueError if any are damaged."""
    if image.format == "PNG":
        Image.open(io.BytesIO(data)).verify()  # decoding alone does not look at the checksums
    deep_colour = image.mode in ("RGB", "RGBA") and _bits_per_sample(image, data) == 16
    ImageOps.exif_transpose(image, in_place=True)
    if deep_colour:
        # Pillow has checked the data, but keeps only the top byte, which is nearly empty in 12-bit data.
        deep = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        if deep is None:
            raise ValueError("its 16-bit layout is not supported")
        plain = Image.fromarray(_to_eight_bits(deep)[:, :, ::-1])
    elif image.mode.startswith(("I", "F")):
        plain = Image.fromarray(_to_eight_bits(np.asarray(image)))
    else:
        plain = image.convert("RGBA") if "transparency" in image.info else image
    pixels = np.array(plain.convert("RGB" if colour else "L"))
    if image.has_transparency_data and not image.mode.startswith("I"):
        pixels[np.asarray(image.convert("RGBA").getchannel("A")) == 0] = _UNSEEN
    return np.ascontiguousarray(pixels[:, :, ::-1]) if colour else pixels


def _bits_per_sample(image: Image.Image, data: bytes) -> int:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return int(image.tag_v2[ExifTags.Base.BitsPerSample][0])
    return data[_PNG_DEPTH_OFFSET] if image.format == "PNG" else 8


def _to_eight_bits(samples: NDArray[Any]) -> NDArray[np.uint8]:
    """Files do not say how many of their 16 bits the sensor filled, so the brightest sample decides."""
    darkest, brightest = samples.min(), samples.max()
    if not 0 <= darkest <= brightest < 2**16:
        raise ValueError(f"its samples run from {darkest:g} to {brightest:g}, which is no brightness range")
    if samples.dtype.kind == "f" and brightest <= 1:
        return np.asarray(np.rint(samples * 255), np.uint8)
    bits = next(bits for bits in (8, 12, 16) if brightest < 2**bits)
    return np.asarray(samples // 2 ** (bits - 8), np.uint8)
