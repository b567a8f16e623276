"""A figure that peaks when the lens is in focus."""

import cv2
import numpy as np

from edge.records.arrays import Grey

_WINDOW_PX = 1024


def sharpness(grey: Grey) -> float:
    """Fine detail in the middle of the frame, in thousandths of its brightness."""
    top, left = (max(side - _WINDOW_PX, 0) // 2 for side in grey.shape)
    middle = grey[top : top + _WINDOW_PX, left : left + _WINDOW_PX].astype(np.float32)
    # The finest scale is left out, as it is mostly sensor noise.
    detail = cv2.GaussianBlur(middle, (0, 0), 1) - cv2.GaussianBlur(middle, (0, 0), 2)
    return 1000 * float(detail.std()) / max(float(middle.mean()), 1)
