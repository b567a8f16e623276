"""Every crack of a survey, worded for the page and grouped by element and severity."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from edge.records.crack import max_width_text, width_text
from edge.survey.findings import Finding
from edge.survey.grades import grade_of
from edge.survey.report.coverage import Surface
from edge.survey.report.wording import DASH, file_name, length_text, place_text

DOUBTFUL = "Doubtful"


class Entry(NamedTuple):
    number: str
    element: str
    group: str  # its severity, why it has none, or that it is doubtful
    could_be: str  # the grades that its uncertainty spans
    widest: str
    typical: str
    length: str
    pattern: str
    photograph: str
    spot: str  # of its widest point
    place: str
    review: str
    note: str


@dataclass
class Group:
    entries: list[Entry] = field(default_factory=list)
    length_mm: float = 0.0


class Schedule:
    """Takes cracks worst first, which puts the groups and the entries of each in that order."""

    def __init__(self, surfaces: dict[str, Surface]) -> None:
        self._surfaces = surfaces
        self.elements: dict[str, dict[str, Group]] = defaultdict(lambda: defaultdict(Group))
        self.groups: dict[str, Group] = defaultdict(Group)  # over all elements
        self.counted: list[Entry] = []  # all but the doubtful
        self.widest: dict[str, Entry] = {}  # of each element
        self.reviews: Counter[str] = Counter()
        self.could_be_worse = 0
        self.loosest_bound_mm = 0.0

    def add(self, crack: Finding) -> Entry:
        entry = self._entry(crack)
        for group in (self.elements[entry.element][entry.group], self.groups[entry.group]):
            group.entries.append(entry)
            group.length_mm += crack.length_mm or 0
        if not crack.doubtful:
            self.counted.append(entry)
            self.widest.setdefault(entry.element, entry)
            self.reviews[crack.review] += 1
            self.could_be_worse += crack.severity_to not in (None, crack.severity)
            self.loosest_bound_mm = max(self.loosest_bound_mm, crack.width_under_mm or 0)
        return entry

    @property
    def group_names(self) -> list[str]:
        return sorted(self.groups, key=lambda name: name == DOUBTFUL)

    @property
    def length_mm(self) -> float:
        return sum(group.length_mm for name, group in self.groups.items() if name != DOUBTFUL)

    def _entry(self, crack: Finding) -> Entry:
        sizes = crack._asdict()
        return Entry(
            crack.number,
            crack.element,
            DOUBTFUL if crack.doubtful else grade_of(crack),
            f"{crack.severity_from} to {crack.severity_to}" if crack.severity_to else "",
            max_width_text(sizes),
            width_text(sizes) if crack.width_under_mm is None else DASH,
            f"{crack.length_px:,.0f} px" if crack.length_mm is None else length_text(crack.length_mm),
            (crack.pattern or DASH) + ", light-filled" * bool(crack.light_filled),
            f"{file_name(crack.source)} (frame {crack.frame_number})"
            if crack.surface_id
            else file_name(crack.source),
            self._spot(crack),
            place_text(sizes),
            "" if crack.review == "unreviewed" else crack.review,
            crack.note,
        )

    def _spot(self, crack: Finding) -> str:
        if crack.widest_x_px is None or crack.widest_y_px is None:
            return ""
        in_pixels = f"at {crack.widest_x_px:.0f}, {crack.widest_y_px:.0f} px"
        if crack.surface_id is None:
            return in_pixels
        surface = self._surfaces[crack.surface_id]
        if surface["frame_count"] == 1:
            return in_pixels
        if not surface["mm_per_px"]:
            return f"surface {surface['number']} {in_pixels}"
        x_m, y_m = (px * surface["mm_per_px"] / 1000 for px in (crack.widest_x_px, crack.widest_y_px))
        return f"surface {surface['number']} at {x_m:.2f}, {y_m:.2f} m"
