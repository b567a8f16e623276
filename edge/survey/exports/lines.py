"""Cracks' paths as the lines and outlines that drawings are made of."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray


def simplified(points_px: ArrayLike, tolerance_px: float) -> NDArray[np.float64]:
    """Fewer points for the same line. The ends stay, even where they meet."""
    points = np.asarray(points_px, np.float32)
    # In halves, since OpenCV takes a line that ends where it began for a polygon, and drops its last side.
    halves = points[: len(points) // 2 + 1], points[len(points) // 2 :]
    first, second = (cv2.approxPolyDP(half, tolerance_px, closed=False)[:, 0] for half in halves)
    return np.concatenate([first, second[1:]], dtype=np.float64)


def ribbon(path_px: list[list[float]], widths_px: list[float], least_px: float) -> NDArray[np.float64]:
    """The outline of a path of these widths: out along one side, and back along the other."""
    points = np.array(path_px, float) @ (1, 1j)
    halves = np.maximum(widths_px, least_px) / 2
    along = np.concatenate([[0], np.abs(np.diff(points)).cumsum()])
    # Taking the direction over the crack's own width keeps a wide one's sides from crossing at a kink.
    heading = np.interp(along + 2 * halves, along, points) - np.interp(along - 2 * halves, along, points)
    across = 1j * np.exp(1j * np.angle(heading)) * halves
    outline = np.concatenate([points + across, (points - across)[::-1]])
    return np.column_stack([outline.real, outline.imag])
