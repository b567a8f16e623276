"""The geometry and the fusion by themselves, on more frames and odder sightings than pictures could give."""

from itertools import pairwise
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edge.records.crack import Crack
from edge.records.severity import DEFAULT_TABLE
from edge.survey.merge.layout import Layout, lay_alone, lay_out
from edge.survey.merge.network import Network
from edge.survey.merge.pairs import Link
from edge.survey.merge.surface import describe
from edge.survey.merge.views import View
from edge.survey.merge.warp import project
from edge.synthetic.survey import Shake, aim

SIZE_PX = (448, 336)


def view(name, cracks=()):
    tiles = {"size": 224, "rows": ["..", ".."], "blur_sigma_px": 1.0}
    size = {"picture_width_px": SIZE_PX[0], "picture_height_px": SIZE_PX[1]}
    return View.of({"frame": name, "device": "rig", "scale": None, "tiles": tiles, "cracks": cracks, **size})


def sighting(name, paths):
    length_px = sum(np.hypot(*np.diff(path, axis=0).T).sum() for path in paths)
    paths_px, widths_px = [path.tolist() for path in paths], [[3.0] * len(path) for path in paths]
    crack = Crack(paths_px, widths_px, 0.9, length_px, 3.0, 3.0, paths_px[0][0], 0.3, 0, "map", False, None)
    return crack.as_record() | {"id": name, "review": None}


@pytest.mark.parametrize("seed", range(12))
def test_any_sightings_give_cracks_that_hold_each_once_and_are_no_longer_than_all(seed):
    rng = np.random.default_rng(seed)
    lines = [
        200 + rng.normal(0, rng.choice([0, 2, 25]), (rng.integers(2, 9), 2)).cumsum(axis=0) for _ in range(8)
    ]
    lines = [line + rng.uniform(-100, 100, 2) for line in [*lines, np.vstack([lines[0], lines[0][:1]])]]
    views, names = [], []
    for frame in range(rng.integers(2, 7)):
        groups = np.array_split(rng.permutation(len(lines))[: rng.integers(10)], rng.integers(1, 5))
        found = [[lines[index] + rng.normal(0, 1, 2) for index in group] for group in groups if len(group)]
        cracks = [sighting(f"{frame}-{number}", paths) for number, paths in enumerate(found)]
        views.append(view(str(frame), cracks))
        names += [crack["id"] for crack in cracks]
    merged = describe(Layout(views, lay_alone(views[0]).warps * len(views), 0.2), DEFAULT_TABLE)["cracks"]
    assert sorted(seen["sighting_id"] for crack in merged for seen in crack["sightings"]) == sorted(names)
    by_frame_px = sum(crack["length_px"] for each in views for crack in each.record["cracks"])
    assert sum(crack["length_px"] for crack in merged) <= by_frame_px + 1


def test_a_long_strip_through_a_distorting_lens_does_not_drift():
    rng, count, step_px = np.random.default_rng(0), 150, 150
    truths = [aim(rng, (step_px * number, 0), SIZE_PX, Shake()) for number in range(count)]
    frame = view("any")
    network = Network([SimpleNamespace(view=frame)] * count)

    def seen(truth, points_px):
        points = frame.to_units(project(np.linalg.inv(truth), points_px))
        return points * (1 - 0.03 * (points**2).sum(axis=1, keepdims=True)) + rng.normal(
            0, 5e-4, points.shape
        )

    for one, other in pairwise(range(count)):
        points_px = rng.uniform(-120, 120, (30, 2)) + np.array([step_px * (one + 0.5), 0])
        here, there = seen(truths[one], points_px), seen(truths[other], points_px)
        link = Link(cv2.findHomography(here, there)[0], here, there, 30)
        network.links[one][other], network.links[other][one] = link, link.reversed()
    network.close_loops = lambda pairs: False
    centres = np.array([warp(np.zeros((1, 2)))[0] for warp in lay_out(network, list(range(count))).warps])
    assert np.hypot(*np.diff(centres, axis=0).T) == pytest.approx(step_px, rel=0.05)
    assert np.hypot(*(centres[-1] - centres[0])) == pytest.approx(step_px * (count - 1), rel=0.02)
