"""Cracks of exact width, and traces as rough as a skeleton's."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from edge.records.crack import Trace
from edge.vision.width import measure_cracks


def line(start, end):
    return np.linspace(start, end, int(np.hypot(*np.subtract(end, start)) * 2) + 1)


def through_centre(angle_deg, length_px=260, centre=(160, 160)):
    half = np.array([np.cos(np.radians(angle_deg)), -np.sin(np.radians(angle_deg))]) * length_px / 2
    return line(centre - half, centre + half)


def draw(strokes, darkness=0.8, blur_px=1.0, shape=(320, 320), level=150):
    """Each stroke is a path and its width."""
    pixels = np.indices(shape)[::-1].reshape(2, -1).T
    covered = np.zeros(shape)
    for path, width_px in strokes:
        away_px, _ = cKDTree(path).query(pixels, distance_upper_bound=width_px / 2 + 1)
        inside = np.minimum(width_px / 2 - away_px + 0.5, min(width_px, 1))
        covered = np.maximum(covered, inside.reshape(shape))
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(1, 0.08, shape), (0, 0), 1)
    picture = cv2.GaussianBlur(level * texture * (1 - darkness * covered), (0, 0), blur_px)
    return picture.round().clip(0, 255).astype(np.uint8)


def trace(strokes):
    paths = tuple((path[::4] // 2 * 2).astype(np.float32) for path, _ in strokes)
    widths = (
        np.full(len(path), max(w + 1, 3), np.float32) for path, (_, w) in zip(paths, strokes, strict=True)
    )
    return Trace(paths, tuple(widths), 0.9)


def measure(strokes, scale=None, untraced=(), **look):
    return measure_cracks(draw([*strokes, *untraced], **look), [trace(strokes)], scale)[0].as_record()
