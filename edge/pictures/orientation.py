"""EXIF orientation, applied to an array."""

from typing import Any, TypeVar, cast

import cv2
from numpy.typing import NDArray

Pixels = TypeVar("Pixels", bound=NDArray[Any])

_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # 5 to 8 are transposed first


def turn_upright(pixels: Pixels, orientation: int) -> Pixels:
    turned = cv2.transpose(pixels) if 5 <= orientation <= 8 else pixels
    return cast(Pixels, cv2.flip(turned, _FLIPS[orientation]) if orientation in _FLIPS else turned)
