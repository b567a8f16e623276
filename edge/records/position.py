"""Where and when a frame was taken.

A position holds whichever of these are known: latitude, longitude, altitude_m; x_m, y_m, z_m in the
robot's own frame; chainage_m; roll_deg, pitch_deg, yaw_deg.
"""

import math
from datetime import datetime

_EARTH_RADIUS_M = 6_371_000


def geographic(latitude: float | None, longitude: float | None, altitude_m: float | None) -> dict[str, float]:
    """Empty unless this is a real fix: receivers without one report 0°, 0°."""
    if latitude is None or longitude is None or latitude == longitude == 0:
        return {}
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        return {}
    place = {"latitude": round(latitude, 8), "longitude": round(longitude, 8)}
    return place if altitude_m is None else place | {"altitude_m": round(altitude_m, 3)}


def earth_centred_m(latitude: float, longitude: float, altitude_m: float = 0) -> tuple[float, float, float]:
    """Coordinates between which distances are metres, also across the date line and near the poles."""
    north, east, radius_m = math.radians(latitude), math.radians(longitude), _EARTH_RADIUS_M + altitude_m
    ring_m = radius_m * math.cos(north)
    return ring_m * math.cos(east), ring_m * math.sin(east), radius_m * math.sin(north)


def utc_text(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
