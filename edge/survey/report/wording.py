"""Numbers, times and places as a reader should see them."""

import math
import re
from collections.abc import Mapping
from typing import Any

DASH = "–"


def figure(value: float, digits: int = 3) -> str:
    """To about this many significant digits, and never with an exponent."""
    decimals = digits - 1 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{value:,.{max(decimals, 0)}f}"


def share_judged(share: float) -> str:
    """Rounded down, so that 100% means all of it."""
    return f"{math.floor(share * 1000 + 1e-6) / 10:g}%"


def length_text(length_mm: float) -> str:
    return f"{length_mm:.0f} mm" if length_mm < 1000 else f"{figure(length_mm / 1000)} m"


def time_text(moment: str) -> str:
    return re.sub(r"T(\d\d:\d\d)[\d:.]*", r" \1 ", moment).replace("Z", "UTC").strip()


def file_name(source: str) -> str:
    return re.split(r"[/\\]", source)[-1]


def place_text(position: Mapping[str, Any]) -> str:
    """Where the camera was. Empty if that is unknown."""
    known = {key: value for key, value in position.items() if value is not None}
    parts = []
    if "chainage_m" in known:
        parts.append(f"chainage {known['chainage_m']:.2f} m")
    if {"x_m", "y_m"} <= known.keys():
        parts.append(f"x {known['x_m']:.2f} m, y {known['y_m']:.2f} m")
    elif {"latitude", "longitude"} <= known.keys():
        parts.append(f"{known['latitude']:.6f}°, {known['longitude']:.6f}°")
    return "; ".join(parts)
