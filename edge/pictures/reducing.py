"""Fits a picture to a page, or to what its format can hold."""

import cv2
import numpy as np
from numpy.typing import NDArray


def reduced(picture: NDArray[np.uint8], longest_px: int) -> NDArray[np.uint8]:
    """Unchanged unless a side is longer."""
    if (factor := longest_px / max(picture.shape[:2])) >= 1:
        return picture
    size_px = [max(round(side_px * factor), 1) for side_px in picture.shape[1::-1]]
    return np.asarray(cv2.resize(picture, size_px, interpolation=cv2.INTER_AREA), np.uint8)
