"""Lines the temperatures up with the photograph. The camera's own placement holds at one distance only."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.records.arrays import Floats, Grey
from edge.records.thermal import Placement

_STEPS = 160  # the two pictures are compared with this many steps along the field's longer side
_REACH_STEPS = 40  # each way: the two lenses' parallax from close by
_ZOOM_WEIGHTS = {1: 1, 0.97: 0.93, 1.03: 0.93}  # the camera's own zoom gets the benefit of the doubt
_MIN_SCORE, _MIN_LEAD = 0.1, 1.45
_MIN_ALL_ROUND_SCORE = 0.12


@dataclass(frozen=True)
class _Match:
    score: float  # the correlation of the edges
    all_round_score: float  # the part of it that does not come from edges of one direction
    corner_steps: Floats


def align_by_edges(grey: Grey, celsius: Floats, given: Placement) -> Placement | None:
    """None unless the edges of the two agree clearly better somewhere than they would by chance."""
    steps_per_sample = _STEPS / max(celsius.shape)
    field = _edges(celsius, steps_per_sample)
    field -= field.mean(axis=(0, 1))
    size_steps = np.array(field.shape[1::-1])
    middle_px = given.to_pixels((np.array(celsius.shape[::-1]) - 1) / 2) + 0.5
    tries, chance = [], 0.0
    for zoom, weight in _ZOOM_WEIGHTS.items():
        px_per_sample = given.px_per_sample * zoom
        px_per_step = px_per_sample / steps_per_sample
        corner_steps = np.rint(middle_px / px_per_step - size_steps / 2) - _REACH_STEPS
        view = cv2.warpAffine(
            _edges(grey, 1 / px_per_step),
            np.column_stack([np.eye(2), -corner_steps]),
            (size_steps + 2 * _REACH_STEPS).tolist(),
        ).astype(np.float32)
        match = _best_match(view, field)
        x_px, y_px = (corner_steps + match.corner_steps) * px_per_step + (px_per_sample - 1) / 2
        tries.append((weight * match.score, match, Placement((float(x_px), float(y_px)), px_per_sample)))
        # Turned upside down, the field has lines of the same directions in other places.
        chance = max(chance, _best_match(view, field[::-1, ::-1].copy()).score)
    _, match, placement = max(tries, key=lambda weighed: weighed[0])
    # A round or square thing also matches itself upside down, but its edges run every way.
    sure = match.score >= max(_MIN_SCORE, _MIN_LEAD * chance) or match.all_round_score >= _MIN_ALL_ROUND_SCORE
    return placement if sure else None


def _best_match(view: Floats, field: Floats) -> _Match:
    products = np.pad(cv2.matchTemplate(view, field, cv2.TM_CCORR), 1, "edge")
    _, product, _, (x, y) = cv2.minMaxLoc(products[1:-1, 1:-1])
    score = product / float(np.linalg.norm(view) * np.linalg.norm(field) + 1e-9)
    agreement = np.maximum(view[y:, x:][: len(field), : field.shape[1]] * field, 0).sum(axis=2, keepdims=True)
    directions = field / (np.linalg.norm(field, axis=2, keepdims=True) + 1e-9)
    one_way = np.linalg.norm((agreement * directions).sum(axis=(0, 1))) / (agreement.sum() + 1e-9)
    before, after = products[[y + 1, y], [x, x + 1]], products[[y + 1, y + 2], [x + 2, x + 1]]
    between_steps = (after - before) / (2 * (2 * product - before - after) + 1e-9)  # a parabola's top
    return _Match(score, score * float(1 - one_way), np.add((x, y), np.clip(between_steps, -0.5, 0.5)))


def _edges(picture: Grey | Floats, factor: float) -> Floats:
    """Each edge's direction as a doubled angle, so that it matches whichever side is the brighter."""
    how = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    resized = cv2.resize(picture.astype(np.float32), None, fx=factor, fy=factor, interpolation=how)
    down, right = np.gradient(cv2.GaussianBlur(resized, (0, 0), 0.8))
    strength = down**2 + right**2
    faint = 9 * np.median(strength) + 1e-4 * strength.max() + 1e-12
    doubled = np.dstack([right**2 - down**2, 2 * right * down])
    return np.asarray(doubled / (strength + faint)[:, :, None], np.float32)
