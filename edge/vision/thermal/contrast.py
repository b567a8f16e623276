"""How much warmer or colder a line is than the surface on both sides of it."""

from collections.abc import Iterable

import cv2
import numpy as np

from edge.records.arrays import Floats

SLACK_SAMPLES = 2  # how far the line in the temperatures may lie from the given one
FLANK_SAMPLES = 6  # from its edge to the surface that it is compared with
MIN_SAMPLES = 4
_MAX_STATIONS = 4000


def contrast_c(celsius: Floats, paths: Iterable[Floats], width_samples: float = 0) -> float | None:
    """The smaller of the two steps, so an edge has none. None if too little of the line is in the field."""
    middle = SLACK_SAMPLES + round(width_samples / 2)
    reach = min(middle, max(celsius.shape)) + FLANK_SAMPLES
    stations = np.concatenate([_stations(path) for path in paths])
    stations = stations[:: len(stations) // _MAX_STATIONS + 1]
    across = stations[:, None, 0] + np.arange(-reach, reach + 0.5, 0.5)[:, None] * stations[:, None, 1]
    inside = ((across >= 0) & (across <= np.subtract(celsius.shape[::-1], 1))).all(axis=(1, 2))
    if inside.sum() < MIN_SAMPLES:
        return None
    x, y = across[inside].astype(np.float32).transpose(2, 0, 1)
    profiles = cv2.remap(celsius, x, y, cv2.INTER_LINEAR)
    profile = np.median(profiles - profiles[:, 2 * reach, None], axis=0)
    near = slice(2 * FLANK_SAMPLES, -2 * FLANK_SAMPLES)
    warmer, colder = (_prominences(sign * profile)[near].max() for sign in (1, -1))
    return round(float(warmer if warmer >= colder else -colder), 2) + 0.0


def _prominences(profile: Floats) -> Floats:
    """How far each point stands above the lowest ground on its higher side."""
    lowest_before, lowest_after = np.minimum.accumulate(profile), np.minimum.accumulate(profile[::-1])[::-1]
    return np.asarray(profile - np.maximum(lowest_before, lowest_after))


def _stations(path: Floats) -> Floats:
    """n × 2 × 2: a point at every sample's length along the path, and the direction across it there."""
    along = np.concatenate([[0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])
    steps = np.arange(along[-1] + 1e-6)
    behind, points, ahead = (
        np.column_stack([np.interp(steps + lead, along, axis) for axis in path.T]) for lead in (-3, 0, 3)
    )
    normals = (ahead - behind)[:, ::-1] * (1, -1)
    return np.stack([points, normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)], axis=1)
