"""Where the camera was for each frame: from above, or along the chainage."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.survey.report.figures import WIDTH, Bar, Label, add_label, bar_text, label_width, round_length

METRES_PER_DEGREE = 111_200
_KINDS = {"local": ("x_m", "y_m"), "geographic": ("longitude", "latitude"), "chainage": ("chainage_m",)}
_MARGIN, _TALLEST, _FONT_SIZE, _LANE = 50, 400, 15, 45
_LEAST_SPAN_M = 1.0
_UNDERMOST_FIRST = ("clear", "unknown", "incomplete", "low", "middle", "high")


class Station(NamedTuple):
    position: dict[str, float]
    element: str
    tone: str


@dataclass
class Plan:
    kind: str
    frames: int
    height: int
    dots: list[tuple[str, int, int]]  # tone, x and y
    labels: list[Label]
    bar: Bar
    first_m: float  # at the left end
    last_m: float


def draw_plan(stations: list[Station]) -> Plan | None:
    """Of the kind of position that most frames have. None if none has any."""
    having = {
        kind: [one for one in stations if set(keys) <= one.position.keys()] for kind, keys in _KINDS.items()
    }
    kind = max(having, key=lambda kind: len(having[kind]))
    if not (stations := having[kind]):
        return None
    metres = _metres(kind, stations)
    low_m, spans_m = metres.min(axis=0), np.ptp(metres, axis=0)
    units_per_m = float(np.min((WIDTH - 2 * _MARGIN, _TALLEST) / np.maximum(spans_m, _LEAST_SPAN_M)))
    points = (metres - low_m) * units_per_m + ((WIDTH - spans_m[0] * units_per_m) / 2, _MARGIN)
    if kind == "chainage":
        lanes = {element: lane for lane, element in enumerate(dict.fromkeys(one.element for one in stations))}
        points[:, 1] += [lanes[one.element] * min(_LANE, _TALLEST / len(lanes)) for one in stations]
    dots = {(one.tone, round(x), round(y)) for one, (x, y) in zip(stations, points, strict=True)}
    bar_m = round_length(WIDTH / 5 / units_per_m)
    return Plan(
        kind,
        len(stations),
        round(points[:, 1].max()) + 2 * _MARGIN,
        sorted(dots, key=lambda dot: (_UNDERMOST_FIRST.index(dot[0]), dot)),
        _element_labels(stations, points),
        Bar(round(bar_m * units_per_m, 1), bar_text(bar_m * 1000)),
        low_m[0],
        low_m[0] + spans_m[0],
    )


def _metres(kind: str, stations: list[Station]) -> NDArray[np.float64]:
    """To the right and down the page."""
    values = np.array([[one.position[key] for key in _KINDS[kind]] for one in stations], float)
    if kind == "chainage":
        return np.pad(values, ((0, 0), (0, 1)))
    if kind == "geographic":
        values[:, 0] = ((values[:, 0] - values[0, 0] + 180) % 360 - 180) * np.cos(np.radians(values[0, 1]))
        values *= METRES_PER_DEGREE
    return np.asarray(values * (1, -1))


def _element_labels(stations: list[Station], points: NDArray[np.float64]) -> list[Label]:
    own_points = defaultdict(list)
    for station, point in zip(stations, points, strict=True):
        own_points[station.element[:40]].append(point)
    labels: list[Label] = []
    for element, own in own_points.items():
        if element:
            own.sort(key=lambda point: round(point[1]))
            width = label_width(element, _FONT_SIZE)
            for x, y in (own[0] - (width / 2, 12), own[-1] - (width / 2, -24)):  # above them, or else below
                if add_label(
                    labels, Label(round(np.clip(x, 4, WIDTH - width)), round(y), element), _FONT_SIZE
                ):
                    break
    return labels
