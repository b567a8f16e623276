"""Surfaces that are not flat."""

import cv2
import numpy as np
import pytest

from benchmarks.known_survey import Shot
from edge.records.crack import Trace
from edge.records.scale import Scale
from tests.merge.walls import FRAME_PX, MM_PER_PX, Wall, crack, lengths_mm, merge

DISTANCE_PX = FOCAL_PX = 320
LENGTH_PX = 1500
ALONG_PX = np.arange(LENGTH_PX)


def shot_of_bent(wall, headings_rad, at_px, facing_rad):
    """The wall stands on a plan that has these headings, and the camera looks at its column `at_px`."""
    plan = np.cumsum(np.exp(1j * headings_rad))
    seen = (plan - plan[at_px]) * np.exp(-1j * facing_rad) + 1j * DISTANCE_PX
    zooms = FOCAL_PX / seen.imag
    columns = FRAME_PX[0] / 2 + seen.real * zooms
    near = np.flatnonzero((np.abs(ALONG_PX - at_px) < 300) & (np.gradient(columns) > 0))
    x = np.interp(np.arange(FRAME_PX[0]), columns[near], near)
    y = 150 + (np.arange(FRAME_PX[1])[:, None] - FRAME_PX[1] / 2) / np.interp(x, ALONG_PX, zooms)
    grey = cv2.remap(wall.grey, np.float32(x + 0 * y), np.float32(y), cv2.INTER_CUBIC)
    traces = []
    for drawn in wall.cracks:
        along, down = drawn.path_px.T
        across, zoom = (np.interp(along, ALONG_PX, values) for values in (columns, zooms))
        path = np.float32([across, FRAME_PX[1] / 2 + (down - 150) * zoom]).T
        if (shown := (along > x[3]) & (along < x[-4])).sum() > 8:
            traces.append(Trace((path[shown],), (drawn.widths_px[shown] + 2,), 0.9))
    return Shot(grey, traces, details={"scale": Scale("given", MM_PER_PX)})


@pytest.mark.parametrize("shape", ["pier", "corner"])
def test_a_round_pier_and_a_corner_are_unrolled(tmp_path, shape):
    upright = [crack(x, 60, 120, np.pi / 2) for x in (200, 1300)]
    wall = Wall(crack(180, 220, 1100), *upright, size_px=(LENGTH_PX, 400))
    stops_px = range(200, 1301, 110)
    if shape == "pier":
        headings_rad = ALONG_PX / 700
        stands = [(at_px, headings_rad[at_px]) for at_px in stops_px]
    else:
        headings_rad = np.radians(60) * (ALONG_PX > 750)
        stands = sorted(
            [(at_px, headings_rad[at_px]) for at_px in stops_px] + [(750, t) for t in (0.35, 0.7, 1.05)]
        )
    (surface,) = merge(tmp_path, [shot_of_bent(wall, headings_rad, *stand) for stand in stands])
    assert lengths_mm(surface["cracks"]) == pytest.approx(lengths_mm(wall.cracks), rel=0.15)
    assert [found["width_mm"] for found in surface["cracks"]] == pytest.approx([0.4] * 3, rel=0.15)
