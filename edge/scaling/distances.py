"""A CSV of distances to the surface, by photograph or by folder."""

import re
import unicodedata
from pathlib import Path, PurePosixPath

from edge.errors import UsageError
from edge.scaling.table import read_table

_NAME_COLUMNS = ("photo", "photograph", "picture", "image", "file", "filename", "folder", "path", "name")
_MM_PER_UNIT = {"distance_mm": 1.0, "distance_cm": 10.0, "distance_m": 1000.0}


class Distances:
    def __init__(self, path: Path) -> None:
        self._distances_mm: dict[tuple[str, ...], float] = {}
        for row in read_table(path, [_NAME_COLUMNS, tuple(_MM_PER_UNIT)], UsageError):
            name_column, distance_column = row.columns
            name = row.text(name_column)
            mm_per_unit = _MM_PER_UNIT[distance_column]
            distance_mm = (
                row.positive(distance_column, thousands=",." if mm_per_unit == 1 else ",") * mm_per_unit
            )
            if self._distances_mm.setdefault(_parts(name), distance_mm) != distance_mm:
                raise row.refusal(f"{name} already has another distance")

    def find_mm(self, source: str) -> float | None:
        """The photograph's own row, else its nearest folder's; of several, the one with most of its path."""
        parts = _parts(str(Path(source).absolute()))
        stem = (*parts[:-1], PurePosixPath(parts[-1]).stem)
        for place in (parts, stem, *(parts[:end] for end in range(len(parts) - 1, 0, -1))):
            for start in range(len(place)):
                if distance_mm := self._distances_mm.get(place[start:]):
                    return distance_mm
        return None


def _parts(name: str) -> tuple[str, ...]:
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name).casefold())
    return tuple(part for part in parts if part not in ("", ".", ".."))
