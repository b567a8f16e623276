import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.records.crack import Trace
from edge.synthetic.scene import draw_scene
from edge.vision.width import measure_cracks
from edge.vision.width.ends import settle_ends

CONCRETE = draw_scene(1, 640, 200, crack_count=0).grey


def course(start_px, stop_px):
    x = np.arange(start_px, stop_px + 1, 2)
    return np.column_stack([x, 100 + 8 * np.sin(x / 25)]).astype(np.float32)


def picture(*lines, width_px=5):
    """Each line is its start, its stop and its darkness."""
    darkness = np.zeros(CONCRETE.shape, np.float32)
    for start_px, stop_px, dark in lines:
        cv2.polylines(
            darkness, [course(start_px, stop_px).round().astype(np.int32)], False, dark, width_px - 1
        )
    return (CONCRETE * (1 - cv2.GaussianBlur(darkness, (0, 0), 1))).astype(np.uint8)


def trace(*spans, width_px=5, confidence=0.9):
    paths = tuple(course(*span) for span in spans)
    return Trace(paths, tuple(np.full(len(path), width_px, np.float32) for path in paths), confidence)


def extents(traces):
    return [
        (float(x.min()), float(x.max())) for each in traces for x in [np.concatenate(each.paths_px)[:, 0]]
    ]


@pytest.mark.parametrize("width_px", [3, 7, 17])
@pytest.mark.parametrize("traced", [(200, 460), (100, 540), (70, 570)])
def test_a_crack_ends_where_its_dark_line_does(width_px, traced):
    grey = picture((100, 540, 0.6), width_px=width_px)
    (extent,) = extents(settle_ends(grey, [trace(traced, width_px=width_px)], None))
    assert extent == pytest.approx((100, 540), abs=4 + width_px / 2)


def test_pieces_of_one_line_become_one_crack_and_no_stretch_counts_twice():
    grey = picture((20, 620, 0.6))
    pieces = [trace((20, 200)), trace((440, 620)), trace((240, 400), confidence=0.95)]
    (whole,) = measure_cracks(grey, [trace((20, 620))], None)
    (joined,) = measure_cracks(grey, settle_ends(grey, pieces, None), None)
    assert joined.length_px == pytest.approx(whole.length_px, rel=0.03)
    assert joined.confidence == 0.95


def test_a_long_hairline_is_kept_and_is_its_own_entry_only_if_it_is_apart():
    grey = picture((440, 600, 0.15), (20, 440, 0.7))
    touching, apart = trace((20, 600)), trace((20, 440), (470, 600))
    assert extents(settle_ends(grey, [touching], None)) == [pytest.approx((20, 600), abs=6)]
    assert len(settle_ends(grey, [apart], None)) == 2


def test_a_line_is_not_followed_under_the_ignore_mask():
    ignored = np.zeros(CONCRETE.shape, np.uint8)
    ignored[:, 500:] = 255
    ((_, stop_px),) = extents(settle_ends(picture((20, 620, 0.6)), [trace((20, 440))], ignored))
    assert 490 < stop_px < 500


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 60), st.integers(1, 60), st.integers(0, 1000))
def test_any_traces_stay_in_the_picture_and_can_be_measured(height, width, seed):
    rng = np.random.default_rng(seed)
    grey = (rng.random((height, width)) > 0.3).astype(np.uint8) * 200
    walks = [
        rng.uniform(0, 60, 2) + rng.integers(-1, 2, (rng.integers(2, 30), 2)).cumsum(0) * 2 for _ in "abc"
    ]
    paths = [walk.clip(0, (width - 1, height - 1)).astype(np.float32) for walk in walks]
    traces = [Trace((path,), (np.full(len(path), rng.uniform(3, 30), np.float32),), 1) for path in paths]
    settled = settle_ends(grey, traces, None)
    points = np.concatenate([path for each in settled for path in each.paths_px])
    assert ((points >= 0) & (points <= (width - 1, height - 1))).all()
    assert 1 <= len(measure_cracks(grey, settled, None)) <= 3
