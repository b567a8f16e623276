"""Score the product's width measurement on brightness profiles whose widths were read from a gauge."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edge.errors import InputError
from edge.records.arrays import Floats
from edge.records.crack import Crack, Trace
from edge.scaling.table import Row, read_table
from edge.vision.width import measure_cracks
from edge.vision.width.profiles import OFFSETS
from edge.vision.width.sections import WIDEST_IN_SAMPLES

FEWEST_LEVELS, MOST_LEVELS = 15, 2000
_STRIP_PX = 8


@dataclass(frozen=True)
class Profile:
    site: str
    width_mm: float
    mm_per_px: float
    levels: Floats  # one a pixel, with the crack within a few pixels of the middle


def read_profiles(path: Path) -> list[Profile]:
    rows = read_table(path, [("width_mm",), ("mm_per_px",), ("grey_levels",)], InputError, optional=["site"])
    return [
        Profile(row.cells.get("site", ""), row.positive("width_mm"), row.positive("mm_per_px"), _levels(row))
        for row in rows
    ]


def _levels(row: Row) -> Floats:
    try:
        levels = np.array(row.text("grey_levels").replace(",", ".").split(), np.float32)
    except ValueError as error:
        raise row.refusal("grey_levels must be numbers with spaces between them") from error
    if not FEWEST_LEVELS <= len(levels) <= MOST_LEVELS:
        raise row.refusal(f"there are {len(levels)} grey_levels; give {FEWEST_LEVELS} to {MOST_LEVELS}")
    if len(strays := levels[~((levels >= 0) & (levels <= 255))]):
        raise row.refusal(f"grey_levels holds {strays[0]:g}; they run from 0 to 255")
    return levels


def measure_profile(levels: Floats) -> Crack:
    """Stretch the profile into a strip of picture, and measure that as any frame is measured."""
    surface = np.median(levels)
    dark_px = np.count_nonzero(levels < (surface + levels.min()) / 2)
    mask_width_px = min(max(dark_px, 3), WIDEST_IN_SAMPLES * max(len(levels) // len(OFFSETS), 1))
    padded = np.pad(levels, len(OFFSETS), mode="median", stat_length=5)
    strip = np.tile(padded.round().astype(np.uint8), (_STRIP_PX, 1))
    path_px = np.array([[(len(padded) - 1) / 2, y] for y in range(2, _STRIP_PX - 2)], np.float32)
    trace = Trace((path_px,), (np.full(len(path_px), mask_width_px, np.float32),), 1.0)
    return measure_cracks(strip, [trace], None)[0]


def score_profiles(profiles: list[Profile]) -> dict[str, Any]:
    by_site: dict[str, list[tuple[float, float]]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for profile in profiles:
        site = spellings.setdefault(unicodedata.normalize("NFKC", profile.site).casefold(), profile.site)
        crack = measure_profile(profile.levels)
        error_mm = crack.width_px * profile.mm_per_px - profile.width_mm
        by_site[site].append((error_mm, crack.width_uncertainty_px * profile.mm_per_px))
    everywhere = [result for results in by_site.values() for result in results]
    return _score(everywhere) | {
        "sites": {site: _score(results) for site, results in by_site.items() if site}
    }


def _score(results: list[tuple[float, float]]) -> dict[str, Any]:
    errors_mm, uncertainties_mm = np.array(results).T
    return {
        "profiles": len(results),
        "mae_mm": round(float(np.abs(errors_mm).mean()), 4),
        "bias_mm": round(float(errors_mm.mean()), 4),
        "covered": round(float((np.abs(errors_mm) <= uncertainties_mm).mean()), 3),
    }
