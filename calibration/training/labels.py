"""Pixel labels that follow the crack itself, from brush masks or from a label on the whole picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.datasets import Example
from edge.records.arrays import Grey
from edge.vision.thinning import skeleton

SOUND, UNSURE, CRACK, BESIDE = range(4)


@dataclass(frozen=True)
class Labelled:
    grey: Grey
    labels: Grey  # UNSURE all over means that there is a crack somewhere


def disc(diameter_px: int) -> Grey:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter_px, diameter_px)))


def with_margin(labels: Grey) -> Grey:
    """Marks the two pixels on each side of a crack."""
    near = cv2.dilate((labels == CRACK).view(np.uint8), disc(5)) > 0
    return np.where(near & (labels == SOUND), BESIDE, labels).astype(np.uint8)


def label_pixels(example: Example) -> Labelled:
    grey, mask = example.read()
    if mask is None:
        return Labelled(grey, _dark_band(grey))
    return Labelled(grey, darkest_under_brush(grey, mask) if mask.any() else mask)


def darkest_under_brush(grey: Grey, brush: Grey) -> Grey:
    """A brush is wider than the crack and wanders off it. The crack's edge lies at half its depth."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.1)
    outside = (brush == 0).astype(np.float32)
    surface = cv2.blur(smooth * outside, (41, 41)) / (cv2.blur(outside, (41, 41)) + 1e-3)
    near = cv2.dilate(brush, disc(3)) > 0
    depth = np.where(near, surface - smooth, 0)
    deepest = cv2.dilate(depth, disc(9))
    crack = near & (depth > 0.45 * deepest) & (depth > 0)
    # Smoothing has widened a fine crack, so its outermost pixels answer for themselves.
    own_depth = np.where(near, surface - cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.5), 0)
    within = cv2.erode(crack.view(np.uint8), disc(3)) > 0
    crack &= within | (own_depth > 0.5 * cv2.dilate(own_depth, disc(5)))
    # Where the crack hardly stands out from the texture, only the brush says where it runs.
    faint = deepest < 4 * np.abs(surface - smooth)[~near].mean()
    crack |= faint & (cv2.dilate(skeleton(brush), disc(3)) > 0)
    return np.where(crack, CRACK, np.where(near & faint, UNSURE, SOUND)).astype(np.uint8)


def _dark_band(grey: Grey) -> Grey:
    """Otsu's threshold outlines a plain, dark crack. Where it finds none, the place stays unknown."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 1.3)
    surface = cv2.blur(cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((71, 71), np.uint8)), (31, 31))
    ratio = cv2.divide(smooth, surface, scale=200)
    level, dark = cv2.threshold(ratio, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(dark, cv2.MORPH_CLOSE, disc(5)))
    spans_px = np.hypot(boxes[:, 2], boxes[:, 3])
    spans_px[0] = 0
    band = (spans_px > 0.3 * len(grey))[np.asarray(parts, np.intp)]
    plain = spans_px.max() > 0.6 * len(grey) and band.mean() < 0.3 and band.sum() > 0.7 * dark.sum()
    if not plain or ratio[band].mean() > 0.72 * np.median(ratio):
        return np.full(grey.shape, UNSURE, np.uint8)
    darkest = band & (ratio < 0.85 * level + 0.15 * ratio[band].mean())
    core = cv2.morphologyEx(darkest.astype(np.uint8), cv2.MORPH_CLOSE, disc(5))
    # Finer side cracks escape the threshold, so nothing dark and long is taught as sound.
    faint = (ratio < (level + 2 * np.median(ratio)) / 3).astype(np.uint8)
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(faint)
    doubtful = (faint > 0) & (np.hypot(boxes[:, 2], boxes[:, 3]) > 30)[parts]
    doubtful &= cv2.dilate(core, disc(9)) == 0
    return np.where(core, CRACK, np.where(band | doubtful, UNSURE, SOUND)).astype(np.uint8)
