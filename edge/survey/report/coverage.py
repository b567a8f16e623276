"""What a survey's frames come to: how much was seen, how well, and by what means."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median
from typing import Any, NamedTuple

from edge.records.result import Record, out_of_range
from edge.records.tiles import CLEAR_COVERAGE, IGNORED
from edge.survey.extent import frame_areas_m2
from edge.survey.report.wording import file_name, place_text

Surface = dict[str, Any]

_MEANS = ("device", "model", "calibration", "scale_source", "severity_table")


class ListedFrame(NamedTuple):
    number: int
    element: str
    name: str
    place: str
    coverage: float
    reasons: list[str]
    thermal_lines: int


@dataclass
class Extent:
    """Of one element, or of the whole survey."""

    frames: int = 0
    unscaled_frames: int = 0
    coverage_sum: float = 0.0
    area_m2: float = 0.0
    judged_m2: float = 0.0
    finest_mm: list[float] = field(default_factory=list)  # of each frame in which something was judged

    @property
    def judged_share(self) -> float:
        """By area if all of that is known, and otherwise by frame."""
        if self.unscaled_frames or not self.area_m2:
            return self.coverage_sum / self.frames
        return self.judged_m2 / self.area_m2

    @property
    def usual_finest_mm(self) -> float:
        return median(self.finest_mm)


class Coverage:
    def __init__(self, surfaces: dict[str, Surface]) -> None:
        self._surfaces = surfaces
        self.whole = Extent()
        self.elements: dict[str, Extent] = defaultdict(Extent)
        self.surface_elements: dict[str, str] = {}  # a surface counts for the element of its first frame
        self.means: dict[str, Counter[Any]] = {key: Counter() for key in _MEANS}
        self.counts: Counter[str] = Counter()  # of frames
        self.reasons: Counter[str] = Counter()  # frames with a tile not judged for each
        self.retakes: list[ListedFrame] = []
        self.thermal: list[ListedFrame] = []
        self.untraced: list[ListedFrame] = []  # a tile classifier may flag a tile and give no line in it
        self.times: list[str] = []
        self.scales_mm: list[float] = []

    def add(self, frame: Record) -> None:
        surface = self._surfaces.get(frame["surface_id"])
        mm_per_px = (surface or frame)["mm_per_px"]
        areas_m2 = self._new_areas_m2(frame, surface) if mm_per_px else (0.0, 0.0)
        finest_mm = frame["finest_crack_mm"] or (mm_per_px or 0) * (frame["finest_crack_px"] or 0)
        for extent in (self.whole, self.elements[frame["element"]]):
            extent.frames += 1
            extent.unscaled_frames += not mm_per_px
            extent.coverage_sum += frame["coverage"]
            extent.area_m2 += areas_m2[0]
            extent.judged_m2 += areas_m2[1]
            extent.finest_mm += [finest_mm] if finest_mm and frame["coverage"] else []
        if surface:
            self.surface_elements.setdefault(surface["id"], frame["element"])
        self.scales_mm += [mm_per_px] if mm_per_px else []
        self.times += [frame["captured_at"]] if frame["captured_at"] else []
        borrowed = {"scale_source": "neighbours"} if mm_per_px and not frame["scale_source"] else {}
        for key in _MEANS:
            self.means[key][borrowed.get(key, frame[key])] += 1
        self._note_doubts(frame)

    def _new_areas_m2(self, frame: Record, surface: Surface | None) -> tuple[float, float]:
        if surface is None:
            return frame_areas_m2(frame)
        if surface["id"] in self.surface_elements:
            return 0.0, 0.0
        return surface["area_m2"], surface["judged_area_m2"]

    def _note_doubts(self, frame: Record) -> None:
        thermal_lines = (frame.get("thermal") or {}).get("finding_count", 0)
        holds = {
            frame["verdict"]: True,
            "unmerged": frame["surface_id"] is None,
            "simulated": frame["simulated"],
            "thinned": frame["thinned"],
            "masked": IGNORED in "".join(frame["tiles"]["rows"]),
            "out_of_range": out_of_range(frame),
        }
        self.counts.update(name for name, true in holds.items() if true)
        reasons = list(frame["tiles"]["unjudged"])
        self.reasons.update(reasons)
        name, place = file_name(frame["source"]), place_text(frame["position"] or {})
        listed = ListedFrame(
            frame["number"], frame["element"], name, place, frame["coverage"], reasons, thermal_lines
        )
        self.retakes += [listed] * (frame["coverage"] < CLEAR_COVERAGE)
        self.untraced += [listed] * (frame["verdict"] == "cracked" and not frame["crack_count"])
        self.thermal += [listed] * bool(thermal_lines)
