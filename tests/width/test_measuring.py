import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.records.crack import Trace, width_text
from edge.records.scale import Scale
from edge.vision.width import measure_cracks
from tests.width.drawing import draw, line, measure, through_centre, trace

quick = settings(max_examples=30, deadline=None, derandomize=True, database=None)


@quick
@given(st.floats(4, 20), st.floats(0, 180), st.floats(0.4, 0.9), st.floats(0.7, 1.5))
def test_width_and_length_hold_at_any_angle_darkness_and_blur(width_px, angle_deg, darkness, blur_px):
    crack = measure([(through_centre(angle_deg), width_px)], darkness=darkness, blur_px=blur_px)
    assert crack["width_px"] == pytest.approx(width_px, rel=0.1)
    assert abs(crack["width_px"] - width_px) <= crack["width_uncertainty_px"]
    assert crack["length_px"] == pytest.approx(260, rel=0.025)


@pytest.mark.parametrize("width_px", [0.6, 1, 2, 3])
def test_a_thin_dark_crack_is_measured_below_the_pixel(width_px):
    assert measure([(through_centre(25), width_px)])["width_px"] == pytest.approx(width_px, abs=0.25)


@pytest.mark.parametrize("width_px", [45, 100])
def test_wide_cracks(width_px):
    crack = measure([(through_centre(70, 400, (300, 300)), width_px)], shape=(600, 600))
    assert crack["width_px"] == pytest.approx(width_px, rel=0.04)


def test_a_light_filled_crack():
    crack = measure([(through_centre(40), 6)], darkness=-0.6, level=120)
    assert crack["light_filled"]
    assert crack["width_px"] == pytest.approx(6, rel=0.1)


def test_paths_are_recentred_and_compact():
    path = through_centre(0)
    (crack,) = measure_cracks(draw([(path, 2)]), [trace([(path + np.array([0, 2]), 2)])], None)
    points = np.array(crack.paths_px[0])
    assert np.abs(points[:, 1] - 160).max() < 0.4
    assert len(points) == len(crack.widths_px[0]) <= 12


def test_neither_a_pit_nor_a_junction_sets_the_maximum():
    strokes = [
        (line((20, 160), (160, 160)), 4),
        (line((160, 160), (300, 160)), 4),
        (line((160, 160), (220, 60)), 4),
    ]
    crack = measure(strokes, untraced=[(np.array([[90.0, 160.0]]), 18)])
    assert crack["max_width_px"] == pytest.approx(4, rel=0.12)


@pytest.mark.parametrize(
    "holes",
    [
        [(line((140, 160), (185, 160)), 16)],
        [(line((0, 160), (40, 160)), 16)],
        [(line((x, 160), (x + 6, 160)), 8) for x in (130, 150, 170)],
    ],
    ids=["a long bughole", "one at the picture's edge", "a row of pits"],
)
def test_holes_that_the_mask_takes_in_do_not_set_the_maximum(holes):
    path = line((0, 160), (319, 160))
    traced = trace([(path, 2)])
    for hole, width_px in holes:
        traced.mask_widths_px[0][abs(traced.paths_px[0][:, :1] - hole[:, 0]).min(axis=1) < width_px / 2] = (
            width_px
        )
    (crack,) = measure_cracks(draw([(path, 2), *holes]), [traced], None)
    assert crack.max_width_px < 3.2


def test_a_crack_that_widens_steadily_keeps_its_maximum():
    steps = [(line((x, 160), (x + 10, 160)), 2 + x / 30) for x in range(0, 310, 10)]
    (crack,) = measure_cracks(draw(steps), [trace([(line((0, 160), (310, 160)), 9)])], None)
    assert crack.max_width_px == pytest.approx(12, rel=0.12)


def test_a_stretch_that_stays_wide_is_the_maximum():
    crack = measure([(through_centre(0), 4)], untraced=[(line((210, 160), (260, 160)), 8)])
    assert crack["width_px"] == pytest.approx(4, rel=0.1)
    assert crack["max_width_px"] == pytest.approx(8, rel=0.1)
    assert 205 < crack["max_width_at_px"][0] < 265


def test_a_thin_branch_of_a_wide_crack_keeps_its_own_width():
    crack = measure([(through_centre(0), 30), (line((160, 140), (160, 20)), 3)])
    assert [np.median(widths) for widths in crack["widths_px"]] == pytest.approx([30, 3], rel=0.1)


@pytest.mark.parametrize("path", [line((0, 6), (319, 6)), line((0, 100), (200, 319))])
def test_cracks_along_and_across_the_border(path):
    assert measure([(path, 5)])["width_px"] == pytest.approx(5, rel=0.1)


def test_a_panorama_wider_than_opencv_can_sample():
    grey = np.full((320, 40_000), 150, np.uint8)
    grey[:, :320] = grey[:, -320:] = draw([(through_centre(60), 5)])
    traces = [trace([(through_centre(60, centre=(x, 160)), 5)]) for x in (160, 39_840)]
    assert [crack.width_px for crack in measure_cracks(grey, traces, None)] == pytest.approx([5, 5], rel=0.05)


@pytest.mark.parametrize(
    ("angle_deg", "pattern"), [(5, "longitudinal"), (88, "transverse"), (135, "diagonal")]
)
def test_orientation(angle_deg, pattern):
    crack = measure([(through_centre(angle_deg), 3)])
    assert (crack["orientation_deg"], crack["pattern"]) == (pytest.approx(angle_deg, abs=1), pattern)


def test_a_network_is_map_cracking():
    strokes = [(line((40, at), (280, at))[:, ::flip], 3) for at in (70, 160, 250) for flip in (1, -1)]
    assert measure(strokes)["pattern"] == "map"


def test_without_a_scale_there_are_no_millimetres():
    crack = measure([(through_centre(30), 5)])
    assert {value for key, value in crack.items() if key.endswith("_mm") or "severity" in key} == {None}
    assert width_text(crack) in ("4.9 px", "5.0 px", "5.1 px")


def test_a_hairline_from_far_away_has_a_bound_and_no_severity():
    crack = measure([(through_centre(30), 0.8)], Scale("given", 1.4))
    assert (crack["width_mm"], crack["max_width_mm"], crack["severity"]) == (None, None, None)
    assert 0.8 * 1.4 < crack["width_under_mm"] < 3
    assert width_text(crack).startswith("under ")


@pytest.mark.parametrize(
    ("mm_per_px", "severity", "span"),
    [(0.03, "CS1", None), (0.051, "CS2", ["CS1", "CS2"]), (0.3, "CS3", None)],
)
def test_severity_says_when_it_could_be_either(mm_per_px, severity, span):
    crack = measure([(through_centre(30), 6)], Scale("given", mm_per_px))
    assert (crack["severity"], crack["severity_range"]) == (severity, span)
    assert crack["length_mm"] == pytest.approx(260 * mm_per_px, rel=0.02)


def test_the_scales_own_doubt_widens_the_uncertainty():
    strokes = [(through_centre(30), 10)]
    exact = measure(strokes, Scale("given", 0.1))["width_uncertainty_mm"]
    doubtful = measure(strokes, Scale("distance", 0.1, uncertainty=0.2))["width_uncertainty_mm"]
    assert doubtful == pytest.approx(np.hypot(exact, 0.2), abs=0.01)


@settings(quick, max_examples=150)
@given(st.integers(0, 2**32), st.sampled_from([(1, 1), (3, 50), (90, 70)]), st.sampled_from([1, 4, 256]))
def test_any_traces_on_any_picture_give_finite_records(seed, shape, levels):
    rng = np.random.default_rng(seed)

    def wander():
        steps = rng.integers(-2, 3, (rng.integers(2, 30), 2))
        return (rng.uniform(0, shape[::-1]) + steps.cumsum(axis=0)).clip(0, np.array(shape[::-1]) - 1)

    traces = []
    for _ in range(rng.integers(1, 4)):
        paths = tuple(wander().astype(np.float32) for _ in range(rng.integers(1, 4)))
        widths = tuple(np.full(len(path), rng.choice([0, 3, 20, 900]), np.float32) for path in paths)
        traces.append(Trace(paths, widths, 0.5))
    cracks = measure_cracks(rng.integers(0, levels, shape, np.uint8), traces, Scale("given", 0.1))
    assert [len(crack.paths_px) for crack in cracks] == [len(each.paths_px) for each in traces]
    assert all(0 <= crack.width_px <= crack.max_width_px for crack in cracks)
    json.dumps([crack.as_record() for crack in cracks], allow_nan=False)
