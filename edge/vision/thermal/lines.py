"""Warm and cold lines in a temperature field."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from edge.records.arrays import Floats, Mask
from edge.records.thermal import Placement, ThermalLine
from edge.vision.detection import Detection
from edge.vision.thermal.contrast import FLANK_SAMPLES, contrast_c
from edge.vision.tracing import STEP_PX, trace_cracks

MIN_CONTRAST_C = 0.3
MIN_LENGTH_SAMPLES = 25
_WIDEST = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))  # anything wider is a patch
_TEXTURE_DEVIATIONS = 4
_BEYOND_MOTTLE = 80  # mottle has ridges too, and the longer the fainter: drawn mottle reaches about 70


def find_lines(celsius: Floats, placement: Placement, explained: Mask) -> list[ThermalLine]:
    """Outside the explained samples, strongest first."""
    smooth = cv2.GaussianBlur(celsius, (0, 0), 1).astype(np.float32)
    detail = smooth - cv2.GaussianBlur(smooth, (0, 0), FLANK_SAMPLES)
    explained, lines = explained.copy(), []
    # The strip between two warm lines looks like a cold one, so the kind that stands out more goes first.
    for sign in (1, -1) if (detail**3).sum() > 0 else (-1, 1):
        ridges, texture_c = _ridges(sign * smooth)
        for branches in _trace(ridges & (explained == 0)):
            # Faint side branches must not drag a clear line below the limit.
            paths = [path for path in branches if not _is_faint(contrast_c(celsius, [path]), sign)]
            length = sum(cv2.arcLength(cv2.approxPolyDP(path, 1, False), False) for path in paths)
            contrast = contrast_c(celsius, paths) if length >= MIN_LENGTH_SAMPLES else None
            if contrast is None or _is_faint(contrast, sign):
                continue
            if abs(contrast) * length ** (1 / 3) >= _BEYOND_MOTTLE * texture_c:
                explain(explained, paths)
                corners = (cv2.approxPolyDP(path, 0.7, False)[:, 0].astype(float) for path in paths)
                paths_px = [placement.to_pixels(points).round(1).tolist() for points in corners]
                lines.append(ThermalLine(paths_px, round(length * placement.px_per_sample, 1), contrast))
    return sorted(lines, key=lambda line: -abs(line.contrast_c) * line.length_px)


def explain(explained: Mask, paths: Iterable[Floats], width_samples: float = 0) -> None:
    """Marks the band in which these paths account for any line."""
    thickness = min(round(width_samples) + 2 * FLANK_SAMPLES + 1, max(explained.shape))
    cv2.polylines(explained, [np.rint(path).astype(np.int32) for path in paths], False, (255,), thickness)


def _is_faint(contrast: float | None, sign: int) -> bool:
    return contrast is not None and sign * contrast < MIN_CONTRAST_C


def _ridges(smooth: Floats) -> tuple[np.ndarray, float]:
    """The upper half of whatever is narrow and higher than the field's texture, and that texture in °C."""
    relief = cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, _WIDEST)
    low, typical = np.percentile(relief, (16, 50))
    floor = typical + max(MIN_CONTRAST_C / 3, _TEXTURE_DEVIATIONS * (typical - low))
    crests = cv2.dilate(relief, np.ones((5, 5), np.uint8))
    return (relief > floor) & (relief > crests / 2), float(typical - low)


def _trace(ridges: np.ndarray) -> Iterator[list[Floats]]:
    count, labels, sizes, _ = cv2.connectedComponentsWithStats(ridges.astype(np.uint8))
    long_enough = labels * (sizes[:, cv2.CC_STAT_AREA] >= MIN_LENGTH_SAMPLES)[labels.astype(np.intp)]
    enlarged = long_enough.astype(np.int32).repeat(STEP_PX, 0).repeat(STEP_PX, 1)  # tracing shrinks it again
    for trace in trace_cracks(Detection.of_labels(enlarged, np.ones(count, np.float32))):
        yield [path // STEP_PX for path in trace.paths_px]
