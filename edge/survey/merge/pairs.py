"""Whether two frames show the same patch of surface, and where."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Indices
from edge.survey.merge.grain import grain_agrees
from edge.survey.merge.views import Look
from edge.survey.merge.warp import CUBIC_TERMS, Warp, cubic_terms, project

LEAST_MATCHES = 14
KEPT_MATCHES = 30
_RUNNER_UP = 0.8  # a match must be this much nearer than the next best
_ROUGH_PX, _CLOSE_PX = 6.0, 1.5  # of the reduced picture: from a homography, and from a warp
_MOST_ZOOM, _MOST_FORESHORTENING = 5.0, 2.2
_LEAST_REPEAT = 0.1  # in units
_REPEAT_FEATURES = 600


@dataclass(frozen=True)
class Link:
    """From a first frame to a second, in their units."""

    homography: Floats
    first_points: Floats  # spread over the overlap
    second_points: Floats
    matches: int

    def reversed(self) -> "Link":
        return Link(np.linalg.inv(self.homography), self.second_points, self.first_points, self.matches)


def link(first: Look, second: Look) -> Link | None:
    return _link(first, second, _distances(first.descriptors, second.descriptors), _RUNNER_UP)


def repeats_itself(look: Look) -> bool:
    """Whether even its grain repeats, as on printed tiles. Pictures cannot then say which copy is which."""
    points, descriptors = look.points[:_REPEAT_FEATURES], look.descriptors[:_REPEAT_FEATURES]
    distances = _distances(descriptors, descriptors)
    spots = points @ (1, 1j)
    # Looking one way only, and favouring the nearest copy, makes the matches agree on a single shift.
    shifts = spots[None] - spots[:, None]
    distances[(np.abs(shifts) < _LEAST_REPEAT) | ((shifts * np.exp(-0.6j)).real < 0)] = np.inf
    twins = distances < 200**2
    distances[twins] = np.abs(shifts[twins] - 0.05)
    distances[~twins] = 1e9
    found = _link(look, look, distances, 1.0)
    if found is None:
        return False
    # A copy that barely fits in the picture is more than twice a survey's step away, and is not mistaken.
    return bool(look.view.holds(project(found.homography, look.view.spread(12))).mean() > 0.2)


def _distances(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> Floats:
    """Squared. One matrix product is several times quicker than OpenCV's matcher."""
    a, b = first.astype(np.float32), second.astype(np.float32)
    distances = a @ (-2 * b.T)
    distances += (a * a).sum(axis=1)[:, None]
    distances += (b * b).sum(axis=1)
    return np.asarray(distances)


def _link(first: Look, second: Look, distances: Floats, runner_up: float) -> Link | None:
    if min(distances.shape) < LEAST_MATCHES:
        return None
    ours, theirs = _matches(distances, runner_up)
    here, there = first.points[ours], second.points[theirs]
    # The commonest motion may be that of a date stamp, the rig's own arms or a row of joints.
    for _ in range(2):
        if len(here) < LEAST_MATCHES:
            break
        fitted, inliers = cv2.findHomography(here, there, cv2.USAC_FAST, _ROUGH_PX * second.pixel)
        if fitted is None or inliers.sum() < LEAST_MATCHES:
            break
        homography, rough = np.asarray(fitted, np.float64), inliers.ravel().astype(bool)
        if _plausible(homography, here[rough]):
            warp, close = _refined(homography, here, there, rough, _CLOSE_PX * second.pixel)
            if close.sum() >= LEAST_MATCHES and grain_agrees(first, second, warp):
                kept = np.flatnonzero(close)[_far_apart(here[close])]
                return Link(homography, here[kept], there[kept], int(close.sum()))
        here, there = here[~rough], there[~rough]
    return None


def _matches(distances: Floats, runner_up: float) -> tuple[Indices, Indices]:
    rows, nearest = np.arange(len(distances)), distances.argmin(axis=1)
    best = distances[rows, nearest]
    distances[rows, nearest] = np.inf
    clear = np.flatnonzero(best < runner_up**2 * distances.min(axis=1))
    clear = clear[np.argsort(best[clear])]
    theirs, once = np.unique(nearest[clear], return_index=True)
    return clear[once], theirs


def _plausible(homography: Floats, points: Floats) -> bool:
    """No mirror, no horizon in the picture, and no more zoom or slant than features survive."""
    depths = points @ homography[2, :2] + homography[2, 2]
    if np.abs(homography[2, :2]).sum() >= abs(homography[2, 2]) * 0.8 or np.linalg.det(homography) <= 0:
        return False
    centre = points.mean(axis=0)
    jacobian = (homography[:2, :2] - np.outer(project(homography, centre), homography[2, :2])) / depths.mean()
    most, least = np.linalg.svd(jacobian, compute_uv=False)
    return bool(most < _MOST_ZOOM and least > 1 / _MOST_ZOOM and most < _MOST_FORESHORTENING * least)


def _refined(
    homography: Floats, here: Floats, there: Floats, rough: NDArray[np.bool_], close: float
) -> tuple[Warp, NDArray[np.bool_]]:
    terms, left = cubic_terms(here), there - project(homography, here)
    weights = rough.astype(float)
    for _ in range(4):
        weighted = terms.T * weights
        shift = np.linalg.solve(weighted @ terms + 0.003 * np.eye(CUBIC_TERMS), weighted @ left)
        misses = np.hypot(*(left - terms @ shift).T) / close
        weights = (misses < 4) / (1 + misses**2)
    return Warp(homography, shift), misses < 1


def _far_apart(points: Floats) -> Indices:
    spots, chosen = points @ (1, 1j), [0]
    gaps = np.abs(spots - spots[0])
    while len(chosen) < KEPT_MATCHES and gaps.max() > 0:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.abs(spots - spots[chosen[-1]]))
    return np.array(chosen)
