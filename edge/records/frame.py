"""One picture, as it enters the pipeline."""

from dataclasses import dataclass

from edge.records.arrays import Grey
from edge.records.scale import Scale
from edge.records.thermal import Thermogram


@dataclass(frozen=True)
class Exif:
    """What a photograph says about its camera. Anything absent, zero or unreadable is None."""

    make: str | None = None
    model: str | None = None
    focal_mm: float | None = None
    focal_35mm: float | None = None
    sensor_px_per_mm: float | None = None  # the focal plane resolution
    recorded_size_px: tuple[int, int] | None = None  # width and height before any turning or resizing
    digital_zoom: float | None = None
    calibrated_focal_px: float | None = None  # DJI's, for the full-size picture
    cropped: bool = False  # an editor's XMP says so


@dataclass(frozen=True)
class Frame:
    grey: Grey  # upright
    original: bytes  # the encoded picture, which is what gets kept
    suffix: str  # of that encoding, such as ".jpg"
    source: str
    captured_at: str | None = None  # ISO 8601; without a zone if the camera gave none
    simulated: bool = False
    scale: Scale | None = None
    position: dict[str, float] | None = None
    exif: Exif | None = None  # None for a frame from the rig's own camera
    range_mm: float | None = None  # to the surface, from a rangefinder at the time of exposure
    flags: tuple[str, ...] = ()  # doubts about how it was taken, such as "out_of_range"
    thermogram: Thermogram | None = None  # only from a radiometric JPEG
