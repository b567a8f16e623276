"""The focal length, in pixels of the frame at hand, of the camera that took it."""

import math
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from edge.config.optics import OpticsSettings
from edge.errors import UsageError
from edge.records.frame import Exif
from edge.records.scale import Lens

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
NOMINAL_UNCERTAINTY = 0.03  # of a focal length as marked on a lens, with its uncorrected distortion
CALIBRATED_UNCERTAINTY = 0.01
_SENSOR_SHAPES = (4 / 3, 3 / 2, 16 / 9)
_SENSOR_WIDTHS_MM = (43.8, 35.9, 23.5, 22.3, 17.3, 13.2)
_SAME_SIZE = 0.12  # how far two statements of a focal length may differ and still mean the same picture
_NOT_STATED = "the photograph's EXIF does not give its focal length and sensor size"
LENS_FILE = TypeAdapter(Lens)


class NoScale(Exception):
    """Why this frame cannot be measured in millimetres."""


@dataclass(frozen=True)
class Camera:
    focal_px: float
    uncertainty: float
    focal_mm: float = 0.0  # zero if unknown
    lens: Lens | None = None


def read_lens(path: Path) -> Lens:
    try:
        return LENS_FILE.validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"optics.lens_file: {path}: {error.strerror}") from error
    except (ValidationError, UnicodeError) as error:
        raise UsageError(f"optics.lens_file: {path} is not a file from `edge-calibrate lens`") from error


def rig_camera(rig: OpticsSettings, lens: Lens | None, size_px: tuple[int, int]) -> Camera:
    expected_px = lens.size_px if lens else (rig.width_px, rig.height_px)
    if size_px != expected_px:
        described = "optics.lens_file" if lens else "[optics]"
        raise NoScale(
            f"the frame is {size_px[0]}×{size_px[1]} but {described} is for {expected_px[0]}×{expected_px[1]}"
        )
    if lens:
        return Camera(lens.focal_px, CALIBRATED_UNCERTAINTY, rig.focal_mm, lens)
    return Camera(rig.focal_mm / rig.pixel_um * 1000, NOMINAL_UNCERTAINTY, rig.focal_mm)


def exif_camera(exif: Exif, size_px: tuple[int, int]) -> Camera:
    """Resizing keeps the field of view and cropping does not, so a cropped photograph is refused."""
    if not (exif.focal_mm or exif.focal_35mm):
        raise NoScale(_NOT_STATED)
    long_px, short_px = max(size_px), min(size_px)
    recorded_px = exif.recorded_size_px or size_px
    resized = long_px / max(recorded_px)
    if exif.cropped or abs(min(recorded_px) * resized - short_px) > 1.5:
        raise NoScale("the photograph was cropped, so its EXIF no longer gives its field of view")
    if not any(abs(long_px / short_px / shape - 1) < 0.015 for shape in _SENSOR_SHAPES):
        raise NoScale(f"at {size_px[0]}×{size_px[1]} the photograph seems cropped from its camera's frame")

    zoom = max(exif.digital_zoom or 1, 1)
    focal_mm = exif.focal_mm or 0.0
    by_sensor_px = focal_mm * (exif.sensor_px_per_mm or 0) * resized
    # A 16:9 picture is the middle of a 4:3 or 3:2 sensor, whose diagonal the equivalent refers to.
    wide = long_px / short_px > 1.7
    diagonal_px = long_px * 1.225 if wide else math.hypot(long_px, short_px)
    by_equivalent_px = (exif.focal_35mm or 0) * diagonal_px / FULL_FRAME_DIAGONAL_MM

    if not by_equivalent_px:
        # Without the recorded size, only a sensor of a usual width shows that it was not resized.
        sensor_mm = long_px / (exif.sensor_px_per_mm or math.inf)
        usual = any(abs(sensor_mm / width_mm - 1) < 0.02 for width_mm in _SENSOR_WIDTHS_MM)
        if not (by_sensor_px and (exif.recorded_size_px or usual)):
            raise NoScale(_NOT_STATED)
        return Camera(by_sensor_px * zoom, NOMINAL_UNCERTAINTY, focal_mm)

    # Some makers count the digital zoom in the equivalent, and some do not.
    apple = (exif.make or "").casefold() == "apple"
    if apple or _agree(by_sensor_px * zoom, by_equivalent_px):
        by_equivalent_px /= zoom
    for exact_px in ((exif.calibrated_focal_px or 0) * resized, by_sensor_px):
        if _agree(exact_px, by_equivalent_px):
            return Camera(exact_px * zoom, NOMINAL_UNCERTAINTY, focal_mm)
    rounding = 0.5 / (exif.focal_35mm or 1)  # EXIF holds whole millimetres
    doubt = NOMINAL_UNCERTAINTY + rounding + 0.02 * wide + (0 if apple else zoom - 1)
    return Camera(by_equivalent_px * zoom, doubt, focal_mm)


def _agree(one_px: float, other_px: float) -> bool:
    return abs(one_px / other_px - 1) < _SAME_SIZE
