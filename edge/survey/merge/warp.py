"""Maps from one picture's plane to another's."""

from dataclasses import dataclass, field

import numpy as np

from edge.records.arrays import Floats

CUBIC_TERMS = 10
_INVERSE_STEPS = 4


def project(homography: Floats, points: Floats) -> Floats:
    """One homography for all the points, or one for each."""
    mapped = homography[..., 0] * points[..., :1] + homography[..., 1] * points[..., 1:] + homography[..., 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def cubic_terms(points: Floats) -> Floats:
    x, y = points.T
    xx, yy = x * x, y * y
    return np.column_stack([np.ones_like(x), x, y, xx, x * y, yy, xx * x, xx * y, x * yy, yy * y])


def grid(columns: Floats, rows: Floats) -> Floats:
    """Every crossing, row by row."""
    return np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)


@dataclass(frozen=True)
class Warp:
    """A homography, and a small cubic shift that takes up lens distortion and a surface not quite flat."""

    homography: Floats
    shift: Floats = field(default_factory=lambda: np.zeros((CUBIC_TERMS, 2)))

    def __call__(self, points: Floats) -> Floats:
        # Outside the picture nothing holds a cubic down.
        return project(self.homography, points) + cubic_terms(points.clip(-1.1, 1.1)) @ self.shift

    def inverse(self, mapped: Floats) -> Floats:
        back = np.linalg.inv(self.homography)
        points = project(back, mapped)
        for _ in range(_INVERSE_STEPS):
            points = project(back, mapped - cubic_terms(points.clip(-1.1, 1.1)) @ self.shift)
        return points

    def stretch(self, points: Floats) -> Floats:
        """By how much lengths grow at each point, averaged over directions."""
        origin, step = self(points), 1e-4
        (ax, ay), (bx, by) = ((self(points + move) - origin).T / step for move in step * np.eye(2))
        return np.asarray(np.sqrt(np.abs(ax * by - ay * bx)))

    def then(self, affine: Floats) -> "Warp":
        return Warp(affine @ self.homography, self.shift @ affine[:2, :2].T)
