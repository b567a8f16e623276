"""The last minute of readings, so that a frame gets the position it had when it was exposed."""

import math
import threading
import time
from collections import deque
from collections.abc import Mapping

from edge.records.position import earth_centred_m

Reading = dict[str, float]

# Each kind goes stale on its own: a live rangefinder says nothing for a dead GPS.
KINDS = {
    "chainage": ("chainage_m",),
    "pose": ("x_m", "y_m", "z_m"),
    "fix": ("latitude", "longitude", "altitude_m"),
    "attitude": ("roll_deg", "pitch_deg", "yaw_deg"),
    "range": ("range_mm",),
}
_HISTORY = 6000  # readings of each kind: a minute at 100 Hz


class Track:
    """Thread-safe. Times are on the monotonic clock."""

    def __init__(self, max_age_s: float) -> None:
        self._max_age_s = max_age_s
        self._history: dict[str, deque[tuple[float, Reading]]] = {k: deque(maxlen=_HISTORY) for k in KINDS}
        self._lock = threading.Lock()

    def add(self, kind: str, reading: Mapping[str, float], at_s: float | None = None) -> None:
        """An empty reading says that the source has lost this kind, such as a GPS without a fix."""
        finite = {key: value for key, value in reading.items() if math.isfinite(value)}
        with self._lock:
            self._history[kind].append((time.monotonic() if at_s is None else at_s, finite))

    def at(self, moment_s: float) -> Reading:
        """All that was known then, interpolated between the readings on either side."""
        with self._lock:
            return {key: value for kind in KINDS for key, value in self._kind_at(kind, moment_s).items()}

    def _kind_at(self, kind: str, moment_s: float) -> Reading:
        before = after = None
        for at_s, reading in reversed(self._history[kind]):
            if at_s <= moment_s:
                before = (at_s, reading) if moment_s - at_s <= self._max_age_s else None
                break
            after = (at_s, reading) if at_s - moment_s <= self._max_age_s else None
        if before and after and before[1].keys() == after[1].keys():
            share = (moment_s - before[0]) / (after[0] - before[0])
            return {key: _between(key, value, after[1][key], share) for key, value in before[1].items()}
        nearest = min(filter(None, (before, after)), key=lambda pair: abs(pair[0] - moment_s), default=None)
        return nearest[1] if nearest else {}


def _between(key: str, start: float, end: float, share: float) -> float:
    if key == "longitude" or key.endswith("_deg"):  # the short way round
        return round(math.remainder(start + share * math.remainder(end - start, 360), 360), 8)
    return round(start + share * (end - start), 8)


def place_m(reading: Reading) -> tuple[str, tuple[float, ...]] | None:
    """The best kind of place in a reading, as coordinates whose distances are metres."""
    if "chainage_m" in reading:
        return "chainage", (reading["chainage_m"],)
    if any(key in reading for key in KINDS["pose"]):
        return "pose", tuple(reading.get(key, 0) for key in KINDS["pose"])
    if "latitude" in reading:
        return "fix", earth_centred_m(reading["latitude"], reading["longitude"], reading.get("altitude_m", 0))
    return None
