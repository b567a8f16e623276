"""Find a frame's scale: as given, from a marker in view, or from a distance and the right camera."""

import contextlib
import math
from dataclasses import replace

from edge.config.optics import OpticsSettings
from edge.config.scale import ScaleSettings
from edge.records.frame import Frame
from edge.records.scale import Scale
from edge.scaling.camera import Camera, NoScale, exif_camera, read_lens, rig_camera
from edge.scaling.distances import Distances
from edge.scaling.marker import marker_scale


class ScaleFinder:
    """Thread-safe. Raises UsageError on creation if a file that the settings name is unusable."""

    def __init__(self, settings: ScaleSettings, rig: OpticsSettings) -> None:
        self._settings, self._rig = settings, rig
        self._distances = Distances(settings.distances) if settings.distances else None
        self._lens = read_lens(rig.lens_file) if rig.lens_file else None

    def with_scale(self, frame: Frame) -> Frame:
        """The frame with the best scale there is for it, which may be None."""
        lens = None
        if self._is_rigs(frame) and self._lens and self._lens.size_px == frame.grey.shape[::-1]:
            lens = self._lens
        if self._settings.mm_per_px:
            return replace(frame, scale=Scale("given", self._settings.mm_per_px, lens=lens))
        if self._settings.marker_mm:
            with contextlib.suppress(NoScale):
                return replace(frame, scale=marker_scale(frame.grey, self._settings.marker_mm, lens))
        if frame.scale is None or self._settings.distance_mm:
            with contextlib.suppress(NoScale):
                return replace(frame, scale=self._from_distance(frame))
        return frame

    def hint(self, frame: Frame) -> str:
        """For a frame left without a scale: why, and how to get one, in one line."""
        causes, options = [], "--mm-per-px, or --marker-mm with a marker from `edge-calibrate marker` in view"
        if self._settings.marker_mm:
            causes.append("no usable marker is in view")
        try:
            camera = self._camera(frame)
            if distance_mm := self._distance_mm(frame):
                _check_distance(distance_mm, camera)
            elif self._distances:
                causes.append(f"{self._settings.distances} has no row for it")
            options = f"--distance-mm, {options}"
        except NoScale as cause:
            if self._distance_mm(frame):
                causes.append(str(cause))
        because = f" ({'; '.join(causes)})" if causes else ""
        return f"No scale{because}, so sizes are in pixels. For millimetres give {options}."

    def _from_distance(self, frame: Frame) -> Scale:
        distance_mm = self._distance_mm(frame)
        if distance_mm is None:
            raise NoScale("no distance")
        camera = self._camera(frame)
        _check_distance(distance_mm, camera)
        height, width = frame.grey.shape
        # Where in a lens its distances start is uncertain by about its focal length.
        doubts = self._settings.distance_uncertainty, camera.uncertainty, camera.focal_mm / distance_mm
        return Scale(
            source="distance",
            mm_per_px=float(f"{distance_mm / camera.focal_px:.6g}"),
            uncertainty=round(math.hypot(*doubts), 4),
            distance_mm=distance_mm,
            outside_working_range=self._is_rigs(frame)
            and not self._rig.near_mm <= distance_mm <= self._rig.far_mm,
            lens=camera.lens,
            tilt_deg=self._settings.tilt_deg,
            focal_px=round(camera.focal_px, 1),
            anchor_px=((width - 1) / 2, (height - 1) / 2),
        )

    def _distance_mm(self, frame: Frame) -> float | None:
        listed_mm = self._distances.find_mm(frame.source) if self._distances else None
        if self._is_rigs(frame):
            return listed_mm or frame.range_mm or self._settings.distance_mm or self._rig.distance_mm
        # A drone's laser may have hit something else, so what the user says comes first.
        return listed_mm or self._settings.distance_mm or frame.range_mm

    def _is_rigs(self, frame: Frame) -> bool:
        exif = frame.exif
        return exif is None or (self._settings.photographs_from_rig and not (exif.make or exif.focal_mm))

    def _camera(self, frame: Frame) -> Camera:
        height, width = frame.grey.shape
        if frame.exif is None or self._is_rigs(frame):
            return rig_camera(self._rig, self._lens, (width, height))
        return exif_camera(frame.exif, (width, height))


def _check_distance(distance_mm: float, camera: Camera) -> None:
    if distance_mm <= camera.focal_mm:
        raise NoScale(f"a distance of {distance_mm:g} mm is inside the focal length, {camera.focal_mm:g} mm")
