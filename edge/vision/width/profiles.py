"""Brightness profiles across a crack: reading them from the picture, and finding the crack in them."""

import cv2
import numpy as np

from edge.records.arrays import Floats, Grey, Indices, Points

REACH = 15  # samples on each side of the centre; they lie 1 px apart, or more across a wide crack
OFFSETS = np.arange(-REACH, REACH + 1, dtype=np.float32)
_FLANK = 5  # samples at each end that show sound surface
_BLOCK_PX = 16384  # cv2.remap takes neither pictures nor maps of 32,767 px a side
_MARGIN_PX = 4


def read_darkness(grey: Grey, centres: Points, strides: Points, interpolation: int) -> Floats:
    """Offsets × stations: the share of the surface's brightness that is missing at each sample."""
    x, y = (centres[:, axis] + OFFSETS[:, None] * strides[:, axis] for axis in (0, 1))
    levels = _sample(grey, x, y, interpolation)
    # Samples far apart would step over an edge, so each becomes the mean of readings 2 px apart.
    readings = np.rint(np.hypot(*strides.T) / 2).astype(np.intp)
    for count in np.unique(readings[readings > 1]):
        wide = readings == count
        (dx, dy), shifts = strides[wide].T, (np.arange(count, dtype=np.float32) + 0.5) / int(count) - 0.5
        near = (_sample(grey, x[:, wide] + s * dx, y[:, wide] + s * dy, cv2.INTER_LINEAR) for s in shifts)
        levels[:, wide] = sum(near) / count
    left, right = levels[:_FLANK].mean(axis=0), levels[-_FLANK:].mean(axis=0)

    # Beside the picture's border one flank is missing, and the other stands in for it.
    height, width = grey.shape
    outside = (x < -0.5) | (x > width - 0.5) | (y < -0.5) | (y > height - 0.5)
    if outside.any():
        left = np.where(outside[_FLANK // 2], right, left)
        right = np.where(outside[-1 - _FLANK // 2], left, right)
    slope = (right - left) / (len(OFFSETS) - _FLANK)
    surface = np.maximum((left + right) / 2 + OFFSETS[:, None] * slope, 4)
    darkness: Floats = 1 - levels / surface
    darkness[outside] = 0
    return darkness


def _sample(grey: Grey, x: Floats, y: Floats, interpolation: int) -> Floats:
    if max(*grey.shape, x.shape[1]) <= _BLOCK_PX:
        # A station's samples go in one row, as they share cache lines.
        maps = cv2.transpose(x), cv2.transpose(y)
        levels = cv2.remap(grey, *maps, interpolation, borderMode=cv2.BORDER_REPLICATE)
        return cv2.transpose(levels).astype(np.float32)

    # Too large for one call: halve the stations, and give each half only the pixels that it needs.
    halves = []
    for part_x, part_y in zip(np.array_split(x, 2, axis=1), np.array_split(y, 2, axis=1), strict=True):
        if part_x.size:
            left, top = (max(int(part.min()) - _MARGIN_PX, 0) for part in (part_x, part_y))
            right, bottom = (int(part.max()) + _MARGIN_PX for part in (part_x, part_y))
            halves.append(_sample(grey[top:bottom, left:right], part_x - left, part_y - top, interpolation))
    return np.hstack(halves)


def middle(darkness: Floats, reaches: Floats) -> Floats:
    """The mean darkness within so many samples of the centre."""
    inside = np.abs(OFFSETS)[:, None] <= reaches
    return np.asarray((darkness * inside).sum(axis=0) / inside.sum(axis=0, dtype=np.float32))


def find_centres(darkness: Floats, mask_widths: Floats) -> Floats:
    """The offset of the crack's middle: half-way between where it is half as dark as at its darkest."""
    soft = np.asarray(cv2.blur(darkness, (1, 3)) + darkness / 2, np.float32)
    nearness = 1 / (1 + (OFFSETS[:, None] / (2 + mask_widths / 2)) ** 2)
    peaks = (soft * nearness).argmax(axis=0)
    half_depths = soft[peaks, np.arange(len(peaks))] / 2
    left, right = (_crossing(soft, peaks, half_depths, side) for side in (-1, 1))
    return np.where(half_depths > 0, (left + right) / 2 - REACH, 0).astype(np.float32)


def apparent_widths(darkness: Floats, share: float) -> tuple[Floats, Floats]:
    """Of centred profiles: the width in samples at this share of the depth, and that depth."""
    peaks = REACH - 1 + darkness[REACH - 1 : REACH + 2].argmax(axis=0)
    depths = darkness[peaks, np.arange(len(peaks))]
    left, right = (_crossing(darkness, peaks, depths * np.float32(share), side) for side in (-1, 1))
    return right - left, depths


def _crossing(darkness: Floats, peaks: Indices, thresholds: Floats, side: int) -> Floats:
    """Going from each peak to one side, where the darkness first falls to the threshold."""
    last = len(OFFSETS) - 1
    if side < 0:
        return last - _crossing(darkness[::-1], last - peaks, thresholds, 1)
    rows = np.arange(last + 1, dtype=np.int8)[:, None]
    fallen = (darkness < thresholds) & (rows > peaks.astype(np.int8))
    after = last - (fallen * (last - rows)).max(axis=0).astype(np.intp)
    stations = np.arange(len(peaks))
    high, low = darkness[after - 1, stations], darkness[after, stations]
    return np.asarray(after - 1 + ((high - thresholds) / np.maximum(high - low, 1e-6)).clip(0, 1), np.float32)
