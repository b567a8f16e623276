"""Adjusts all of a surface's frames together, so that no error builds up along a chain of them.

Links fix the frames relative to each other. Which plane is the true one they cannot say: that is taken to be
the one that a marker shows, or else the one that the cameras face on average.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from edge.records.arrays import Floats, Indices
from edge.survey.merge.graphs import grouped
from edge.survey.merge.neighbours import Pair
from edge.survey.merge.pairs import Link
from edge.survey.merge.views import View
from edge.survey.merge.warp import CUBIC_TERMS, Warp, cubic_terms, project

_UNKNOWNS = 11  # of a frame: eight of its homography, and three of the bulge that its camera sees
# How large each of these is expected to be, in units.
_MATCH_ERROR, _SLANT, _MARKER_SLANT, _BULGE, _SHIFT = 0.002, 0.06, 0.002, 0.2, 0.01
_SCALE_ERROR = 0.3  # a share, and generous: one scale is often given for a whole folder
# A frame that fits this many times worse than most lies on a fold, and is held only loosely.
_FOLDED, _HINGE_ERROR = 2.5, 0.1
_MOST_STEPS, _SETTLED = 40, 0.002
_NUDGE = 1e-6


@dataclass(frozen=True)
class Matches:
    """Features seen twice. The first axis is the two sides of a link."""

    frames: Indices
    points: Floats

    @staticmethod
    def of(links: Mapping[Pair, Link]) -> "Matches":
        sides = [np.stack([link.first_points, link.second_points]) for link in links.values()]
        frames = np.repeat(list(links), [side.shape[1] for side in sides], axis=0).T
        return Matches(frames, np.concatenate(sides, axis=1))


@dataclass(frozen=True)
class _Poses:
    homographies: Floats
    # Of x², xy and y². A lens's distortion and a surface's steady curvature both swell a picture that way.
    bulges: Floats

    def moved(self, steps: Floats) -> "_Poses":
        change = np.eye(3) + np.pad(steps[:, :8], ((0, 0), (0, 1))).reshape(-1, 3, 3)
        return _Poses(self.homographies @ change, self.bulges + steps[:, 8:])

    def straight(self, frames: Indices, points: Floats) -> Floats:
        """As a perfect lens would show them on a flat surface."""
        (x, y), (xx, xy, yy) = np.moveaxis(points, -1, 0), np.moveaxis(self.bulges[frames], -1, 0)
        return np.asarray(points * (1 + xx * x * x + xy * x * y + yy * y * y)[..., None])

    def place(self, frames: Indices, points: Floats) -> Floats:
        return project(self.homographies[frames], self.straight(frames, points))


def adjust(views: Sequence[View], matches: Matches, guesses: Floats) -> tuple[list[Warp], float]:
    """Each frame's warp, and the median distance that is left between two views of a feature."""
    problem = _Problem(views, matches)
    poses = _settled(problem, _Poses(guesses, np.zeros((len(views), 3))))
    if problem.loosen_folds(poses):
        poses = _settled(problem, poses)
    return _with_shifts(poses, views, matches, np.sqrt(_MATCH_ERROR / problem.errors))


def _settled(problem: "_Problem", poses: _Poses) -> _Poses:
    cost, damping = problem.cost(poses), 1.0
    for _ in range(_MOST_STEPS):
        moved = poses.moved(problem.step(poses, damping))
        moved_cost = problem.cost(moved)
        if not moved_cost < cost:
            damping *= 30
            continue
        poses, gain, cost, damping = moved, cost - moved_cost, moved_cost, max(damping / 10, 1e-4)
        if gain < _SETTLED * len(poses.bulges):
            break
    return poses


class _Problem:
    """Damped least squares. Every error is in multiples of what is expected of it."""

    def __init__(self, views: Sequence[View], matches: Matches) -> None:
        self._matches, self._frames = matches, np.arange(len(views))
        self.errors = np.full((matches.frames.shape[1], 1), _MATCH_ERROR)
        self._probes, flat, self._slants = map(np.array, zip(*map(_square_on, views), strict=True))
        self._scaled = np.array([view.scale is not None for view in views])
        unit_mm = np.median([view.unit_px * view.scale.mm_per_px for view in views if view.scale] or [1])
        self._flat = (flat - flat.mean(axis=1, keepdims=True)) / unit_mm
        cameras = [f"{view.record['device']} {view.size_px}" for view in views]
        bulges = 8 * len(views) + 3 * np.unique(cameras, return_inverse=True)[1][:, None] + np.arange(3)
        self._columns = np.column_stack([np.arange(8 * len(views)).reshape(-1, 8), bulges])

    def loosen_folds(self, poses: _Poses) -> bool:
        """Frames that no plane fits become hinges. Held stiff, they would warp the faces on both sides."""
        frames, gaps = self._matches.frames, np.hypot(*self._gaps(poses, poses).T)
        worst = np.array(
            [np.quantile(gaps[own % len(gaps)], 0.8) for own in grouped(frames.ravel()).values()]
        )
        folded = worst > _FOLDED * max(np.quantile(worst, 0.3), 1)
        self.errors[folded[frames].any(axis=0)] = _HINGE_ERROR
        return bool(folded.any())

    def cost(self, poses: _Poses) -> float:
        squares = (self._gaps(poses, poses) ** 2).sum(axis=1)
        return float((2 * (np.sqrt(1 + squares) - 1)).sum() + (self._oddness(poses) ** 2).sum())

    def step(self, poses: _Poses, damping: float) -> Floats:
        gaps, oddness = self._gaps(poses, poses), self._oddness(poses)
        weights = (1 + (gaps**2).sum(axis=1, keepdims=True)) ** -0.25  # a stray match pulls no harder
        first, second = self._matches.frames
        of_first = self._slopes(poses, first, lambda moved: (self._gaps(moved, poses) - gaps) * weights)
        of_second = self._slopes(poses, second, lambda moved: (self._gaps(poses, moved) - gaps) * weights)
        of_oddness = self._slopes(poses, self._frames, lambda moved: self._oddness(moved) - oddness)
        errors = np.concatenate([(gaps * weights).ravel(), oddness.ravel()])
        slopes = sparse.vstack([of_first + of_second, of_oddness], "csr")
        return _least_squares(slopes, -errors, damping)[self._columns]

    def _gaps(self, of_first: _Poses, of_second: _Poses) -> Floats:
        """Measured in the second picture, or shrinking the surface would close them."""
        (first, second), (here, there) = self._matches.frames, self._matches.points
        seen = project(np.linalg.inv(of_second.homographies)[second], of_first.place(first, here))
        return np.asarray((seen - of_second.straight(second, there)) / self.errors)

    def _oddness(self, poses: _Poses) -> Floats:
        """How far each frame is from a square view, through a perfect lens, at the scale that it claims."""
        placed = poses.place(self._frames[:, None], self._probes) @ (1, 1j)
        placed -= placed.mean(axis=1, keepdims=True)
        size = (np.abs(self._flat) ** 2).sum(axis=1, keepdims=True)
        turns = (placed * self._flat.conj()).sum(axis=1, keepdims=True) / size
        astray = (placed / turns - self._flat) / np.sqrt(size / 9) / self._slants[:, None]
        zooms = np.log(np.abs(turns[:, 0])) * self._scaled / _SCALE_ERROR
        return np.column_stack([astray.real, astray.imag, zooms, poses.bulges / _BULGE])

    def _slopes(self, poses: _Poses, frames: Indices, change: Callable[[_Poses], Floats]) -> sparse.csr_array:
        """Each error depends on one frame, so an unknown can be nudged in all the frames at once."""
        nudged = (poses.moved(np.tile(nudge, (len(self._frames), 1))) for nudge in _NUDGE * np.eye(_UNKNOWNS))
        slopes = np.stack([change(moved) for moved in nudged], axis=-1) / _NUDGE
        columns = np.repeat(self._columns[frames], slopes.shape[1], axis=0)
        return _rows(slopes.reshape(-1, _UNKNOWNS), columns, self._columns.max() + 1)


def _square_on(view: View) -> tuple[Floats, np.ndarray, float]:
    """Nine points of a frame, where they lie on the surface but for a turn and a zoom, and how surely."""
    scale, points = view.scale, view.spread(3)
    if scale and scale.homography:
        points = points / 2 + view.to_units(np.array(scale.anchor_px or view.size_px / 2)) / 2
    flat = scale.to_mm(view.to_px(points)) if scale else points
    return points, flat @ (1, 1j), _MARKER_SLANT if scale and scale.homography else _SLANT


def _with_shifts(
    poses: _Poses, views: Sequence[View], matches: Matches, weights: Floats
) -> tuple[list[Warp], float]:
    """Shares out what the homographies leave, as a smooth shift of each frame."""
    here, there = map(poses.place, matches.frames, matches.points)
    columns = matches.frames[..., None] * CUBIC_TERMS + np.arange(CUBIC_TERMS)
    first, second = (
        _rows(cubic_terms(points), own, len(views) * CUBIC_TERMS)
        for points, own in zip(matches.points, columns, strict=True)
    )
    slopes = first - second
    shifts = _least_squares(
        slopes.multiply(weights).tocsr(), (there - here) * weights, (_MATCH_ERROR / _SHIFT) ** 2
    )
    misfit = float(np.median(np.hypot(*(there - here - slopes @ shifts).T)))
    warps = []
    for index, (view, shift) in enumerate(zip(views, shifts.reshape(-1, CUBIC_TERMS, 2), strict=True)):
        points, homography = view.spread(7), poses.homographies[index]
        bulge = poses.place(np.array(index), points) - project(homography, points)
        warps.append(Warp(homography, shift + np.linalg.lstsq(cubic_terms(points), bulge, rcond=None)[0]))
    return warps, misfit


def _rows(values: Floats, columns: Indices, width: int) -> sparse.csr_array:
    starts = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
    indices = columns.ravel().astype(np.int32)
    return sparse.csr_array((values.ravel(), indices, starts), shape=(len(values), width))


def _least_squares(slopes: sparse.csr_array, wanted: Floats, damping: float) -> Floats:
    normal = sparse.csc_matrix(slopes.T @ slopes + damping * sparse.identity(slopes.shape[1]))
    factors = splu(normal, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return np.asarray(factors.solve(slopes.T @ wanted))
