"""FLIR's radiometric JPEG. The picture that a viewer shows is false colour, and is never used."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from edge.pictures.flir import container
from edge.pictures.flir.container import ThermalFileError
from edge.pictures.flir.radiometry import Calibration
from edge.pictures.metadata import Metadata
from edge.pictures.orientation import turn_upright
from edge.records.arrays import Floats
from edge.records.thermal import Placement, Thermogram

__all__ = ["Radiometric", "ThermalFileError", "read_radiometric"]

_LARGEST_SENSOR_PX = 1024 * 768
_MAX_STRETCH = 1.6  # shapes that differ more were not stored the same way up
_DRAWN_SIDE_PX = 640
_REAL_TO_THERMAL = (0.25, 10)  # beyond these, the camera's statement is no field of view


@dataclass(frozen=True)
class Radiometric:
    picture: NDArray[np.uint8]  # BGR and upright: the visible photograph, or else the temperatures in grey
    thermogram: Thermogram


def read_radiometric(image: Image.Image, metadata: Metadata) -> Radiometric | None:
    """None for an ordinary photograph. Raises ThermalFileError, or ValueError if it is damaged."""
    records, exif, orientation = container.read_records(image), metadata.exif, metadata.orientation
    if container.COUNTS not in records:
        from_flir = records or "FLIR" in f"{exif.make} {exif.model}".upper()
        if from_flir and image.width * image.height <= _LARGEST_SENSOR_PX:
            raise ThermalFileError(
                "a FLIR picture without temperatures, which may be false colour: "
                "give the radiometric JPEG as the camera saved it"
            )
        return None
    if container.CAMERA not in records:
        raise ThermalFileError("its thermal data has no calibration, so it gives no temperatures")
    calibration = Calibration.from_record(records[container.CAMERA])
    stored = calibration.celsius(container.decode_counts(records[container.COUNTS]))
    celsius = turn_upright(stored, orientation)
    if container.PHOTOGRAPH not in records:
        return _temperatures_alone(celsius, calibration.emissivity)
    photograph = container.decode_photograph(records[container.PHOTOGRAPH])
    placement = _placement(records.get(container.OVERLAP), stored.shape, photograph.shape[:2], orientation)
    thermogram = Thermogram(celsius, calibration.emissivity, True, placement)
    return Radiometric(turn_upright(photograph, orientation), thermogram)


def _temperatures_alone(celsius: Floats, emissivity: float) -> Radiometric:
    """Coldest black and warmest white, and large enough to draw findings on."""
    zoom = -(-_DRAWN_SIDE_PX // max(celsius.shape))
    levels = cv2.resize(np.interp(celsius, (celsius.min(), celsius.max()), (0, 255)), None, fx=zoom, fy=zoom)
    picture = np.repeat(np.rint(levels).astype(np.uint8)[:, :, None], 3, axis=2)
    placement = Placement(((zoom - 1) / 2, (zoom - 1) / 2), zoom)
    return Radiometric(picture, Thermogram(celsius, emissivity, False, placement))


def _placement(
    record: bytes | None, field: tuple[int, ...], photograph: tuple[int, ...], orientation: int
) -> Placement | None:
    """From the shapes as they are stored, to a place on the upright photograph."""
    stretch = field[0] / field[1] * photograph[1] / photograph[0]
    if record is None or max(stretch, 1 / stretch) > _MAX_STRETCH:
        return None
    real_to_thermal, right_px, down_px = container.decode_overlap(record)
    if not _REAL_TO_THERMAL[0] < real_to_thermal < _REAL_TO_THERMAL[1]:
        return None
    px_per_sample = photograph[1] / real_to_thermal / field[1]
    # Each corner of this grid holds the margin between the two pictures at that corner.
    margins_px = (np.array(photograph[::-1]) - np.array(field[::-1]) * px_per_sample) / 2
    corners = margins_px + np.array([[(1, 1), (-1, 1)], [(1, -1), (-1, -1)]]) * (right_px, down_px)
    margin_px = turn_upright(corners, orientation)[0, 0][:: -1 if 5 <= orientation <= 8 else 1]
    left_px, top_px = margin_px + (px_per_sample - 1) / 2
    return Placement((float(left_px), float(top_px)), px_per_sample)
