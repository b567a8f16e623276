"""How a frame's pixels map to millimetres on the surface."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import TypeAdapter


@dataclass(frozen=True)
class Lens:
    """A calibrated lens, in OpenCV's camera model."""

    id: str
    size_px: tuple[int, int]  # width and height
    focal_px: float
    centre_px: tuple[float, float]
    distortion: tuple[float, float, float, float, float]  # k1, k2, p1, p2, k3

    def undistort(self, points_px: NDArray[np.float64]) -> NDArray[np.float64]:
        """Where a lens without distortion would have put these points."""
        import cv2  # late, so that --help stays quick

        rays = (points_px - self.centre_px) / self.focal_px
        if len(rays):
            rays = np.asarray(
                cv2.undistortPoints(rays[:, None], np.eye(3), np.array(self.distortion)), float
            )[:, 0]
        return rays * self.focal_px + self.centre_px


@dataclass(frozen=True)
class Scale:
    source: str  # given, marker, distance or simulator
    mm_per_px: float  # at the centre of the frame
    uncertainty: float = 0.0  # of that, as a share, at 95%
    distance_mm: float | None = None
    outside_working_range: bool = False  # of the rig, so probably out of focus
    lens: Lens | None = None
    # From undistorted pixels to the surface, row by row, when the tilt is known.
    homography: tuple[float, ...] | None = None
    coarsest_mm_per_px: float | None = None  # anywhere in the frame, when the tilt is known
    # Otherwise: the tilt allowed for, and the camera's geometry, which says what that does off centre.
    tilt_deg: float = 0.0
    focal_px: float | None = None
    # The middle of what fixed the scale. A marker's uncertainty grows with the distance from it.
    anchor_px: tuple[float, float] | None = None
    uncertainty_per_px: float = 0.0
    marker_px: tuple[tuple[int, int], ...] = ()  # the corners of its white margin: no crack lies within

    def to_mm(self, points_px: ArrayLike) -> NDArray[np.float64]:
        """n × (x, y) on the surface, with axes that follow the picture's."""
        points = np.asarray(points_px, np.float64).reshape(-1, 2)
        if self.lens:
            points = self.lens.undistort(points)
        if self.homography is None:
            return points * self.mm_per_px
        projected = np.column_stack([points, np.ones(len(points))]) @ np.reshape(self.homography, (3, 3)).T
        return np.asarray(projected[:, :2] / projected[:, 2:])

    def mm_per_px_at(self, point_px: ArrayLike) -> float:
        """Averaged over directions."""
        origin, *steps = self.to_mm(np.add(point_px, np.eye(3, 2, -1)))
        return float(np.sqrt(abs(np.linalg.det(steps - origin))))

    def uncertainty_at(self, points_px: ArrayLike) -> NDArray[np.float64]:
        """The share by which a width measured at each point may be wrong because of this scale."""
        points = np.asarray(points_px, np.float64).reshape(-1, 2)
        away_px = np.hypot(*(points - (self.anchor_px or points)).T)
        tilt = np.radians(self.tilt_deg)
        # A tilted surface is foreshortened, and off centre it is also farther than the distance says.
        nearness = np.maximum(1 - np.tan(tilt) * away_px / (self.focal_px or np.inf), 0.1)
        tilted = 1 / (np.cos(tilt) * nearness**2) - 1
        return np.asarray(np.hypot(self.uncertainty + self.uncertainty_per_px * away_px, tilted))

    def as_record(self) -> dict[str, Any]:
        record: dict[str, Any] = _ADAPTER.dump_python(self, mode="json", exclude_defaults=True)
        return record

    @staticmethod
    def from_record(record: dict[str, Any]) -> "Scale":
        return _ADAPTER.validate_python(record)


_ADAPTER = TypeAdapter(Scale)
