"""A photograph's EXIF and XMP: its camera, time, place and distance."""

import contextlib
import math
import re
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from edge.records.frame import Exif
from edge.records.position import geographic, utc_text

_MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
_GIMBAL = {"roll_deg": "GimbalRollDegree", "pitch_deg": "GimbalPitchDegree", "yaw_deg": "GimbalYawDegree"}
# XMP gives a property as an attribute or as an element.
_XMP_PROPERTY = re.compile(rb"""[\s<](?:drone-dji|crs):(\w+)(?:\s*=\s*["']|>)([^"'<]*)""")


@dataclass(frozen=True)
class Metadata:
    orientation: int
    exif: Exif
    captured_at: str | None
    position: dict[str, float] | None
    range_mm: float | None


def read_metadata(image: Image.Image) -> Metadata:
    """Damaged metadata is no reason to refuse good pixels, so what cannot be read is left out."""
    tags: dict[int, Any] = {}
    gps: dict[int, Any] = {}
    with contextlib.suppress(Exception):
        directory = image.getexif()
        tags.update(directory)
        tags.update(directory.get_ifd(IFD.Exif))
        gps.update(directory.get_ifd(IFD.GPSInfo))
    xmp = _read_xmp(image)
    range_m = _positive(xmp.get("LRFTargetDistance")) if xmp.get("LRFStatus") == "Normal" else None
    return Metadata(
        orientation=int(_positive(tags.get(Base.Orientation)) or 1),
        exif=_camera(tags, xmp),
        captured_at=_capture_time(tags),
        position=_position(gps, xmp),
        range_mm=range_m and range_m * 1000,
    )


def _read_xmp(image: Image.Image) -> dict[str, str]:
    segments = [body for name, body in getattr(image, "applist", ()) if name == "APP1"]
    packet = image.info.get("xmp") or b"".join(body for body in segments if body.startswith(b"http"))
    found = _XMP_PROPERTY.findall(packet) if isinstance(packet, bytes) else []
    return {name.decode(): value.decode(errors="replace").strip() for name, value in found}


def _camera(tags: dict[int, Any], xmp: dict[str, str]) -> Exif:
    resolution = _positive(tags.get(Base.FocalPlaneXResolution))
    unit_mm = _MM_PER_RESOLUTION_UNIT.get(tags.get(Base.FocalPlaneResolutionUnit, 2))
    width_px, height_px = _positive(tags.get(Base.ExifImageWidth)), _positive(tags.get(Base.ExifImageHeight))
    return Exif(
        make=_text(tags.get(Base.Make)),
        model=_text(tags.get(Base.Model)),
        focal_mm=_positive(tags.get(Base.FocalLength)),
        focal_35mm=_positive(tags.get(Base.FocalLengthIn35mmFilm)),
        sensor_px_per_mm=resolution / unit_mm if resolution and unit_mm else None,
        recorded_size_px=(int(width_px), int(height_px)) if width_px and height_px else None,
        digital_zoom=_positive(tags.get(Base.DigitalZoomRatio)),
        calibrated_focal_px=_positive(xmp.get("CalibratedFocalLength")),
        cropped=xmp.get("HasCrop", "").lower() == "true",
    )


def _capture_time(tags: dict[int, Any]) -> str | None:
    # The plain DateTime tag is when the file was last edited, so it is no substitute.
    stamp = _text(tags.get(Base.DateTimeOriginal)) or _text(tags.get(Base.DateTimeDigitized)) or ""
    pairs = re.findall(r"\d\d?", stamp)  # some software leaves out leading zeros, or the seconds
    digits = "".join(pair.zfill(2) for pair in pairs)[:14].ljust(14, "0") if len(pairs) > 5 else ""
    fraction = re.sub(r"\D", "", _text(tags.get(Base.SubsecTimeOriginal)) or "")[:6] or "0"
    try:
        moment = datetime.strptime(f"{digits}.{fraction}", "%Y%m%d%H%M%S.%f")
    except ValueError:
        return None
    try:
        zone = datetime.strptime(_text(tags.get(Base.OffsetTimeOriginal)) or "", "%z").tzinfo
        return utc_text(moment.replace(tzinfo=zone).astimezone(timezone.utc))
    except (ValueError, OverflowError):
        return moment.isoformat(timespec="milliseconds")


def _position(gps: dict[int, Any], xmp: dict[str, str]) -> dict[str, float] | None:
    position: dict[str, float] = {}
    if _text(gps.get(GPS.GPSStatus)) != "V":  # void
        altitude_m = _number(gps.get(GPS.GPSAltitude))
        below_sea = gps.get(GPS.GPSAltitudeRef) in (1, b"\x01")
        position = geographic(
            _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef)),
            _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef)),
            -altitude_m if altitude_m and below_sea else altitude_m,
        ) or geographic(
            _number(xmp.get("GpsLatitude")),
            _number(xmp.get("GpsLongitude") or xmp.get("GpsLongtitude")),  # DJI has used both spellings
            _number(xmp.get("AbsoluteAltitude")),
        )
    position |= {key: angle for key, name in _GIMBAL.items() if (angle := _number(xmp.get(name))) is not None}
    return position or None


def _degrees(parts: Any, hemisphere: Any) -> float | None:
    if not isinstance(parts, tuple) or _number(parts[0]) is None:
        return None
    degrees = float(sum((_number(part) or 0) / 60**place for place, part in enumerate(parts[:3])))
    return -degrees if (_text(hemisphere) or "").upper().startswith(("S", "W")) else degrees


def _text(value: Any) -> str | None:
    return (value.strip("\0 ") or None) if isinstance(value, str) else None


def _number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, ZeroDivisionError):
        return None
    return number if math.isfinite(number) else None


def _positive(value: Any) -> float | None:
    number = _number(value)
    return number if number and number > 0 else None
