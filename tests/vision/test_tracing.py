import cv2
import numpy as np
import pytest
from scipy.ndimage import binary_fill_holes

from edge.vision.detection import Detection
from edge.vision.shares import crack_share, hull_share
from edge.vision.thinning import skeleton
from edge.vision.tracing import trace_cracks


def detection_of(mask):
    count, parts = cv2.connectedComponents(cv2.dilate(mask, np.ones((3, 3))))
    return Detection.of_labels(parts * (mask > 0), np.full(count - 1, 0.9, np.float32))


def drawn(*lines, width_px=5):
    return cv2.polylines(
        np.zeros((300, 400), np.uint8), [np.array(line) for line in lines], False, 255, width_px
    )


def random_blobs(seed):
    noise = np.random.default_rng(seed).standard_normal((15, 20))
    return (cv2.resize(noise, (203, 151), interpolation=cv2.INTER_CUBIC) > 0.4).astype(np.uint8)


def length_px(trace):
    return sum(np.linalg.norm(np.diff(path, axis=0), axis=1).sum() for path in trace.paths_px)


@pytest.mark.parametrize("seed", range(10))
def test_thinning_keeps_every_part_and_hole_and_leaves_nothing_to_thin(seed):
    mask = random_blobs(seed)
    lines = skeleton(mask)
    assert not (lines > mask).any()
    assert lines.sum() < mask.sum() / 3
    assert np.array_equal(skeleton(lines), lines)
    assert cv2.connectedComponents(lines)[0] == cv2.connectedComponents(mask)[0]
    holes = (cv2.connectedComponents(1 - np.pad(each, 1), connectivity=4)[0] for each in (lines, mask))
    assert next(holes) == next(holes)


@pytest.mark.parametrize("seed", range(10))
def test_paths_walk_step_by_step_on_the_mask(seed):
    mask = random_blobs(seed)
    near = binary_fill_holes(cv2.dilate(mask, np.ones((3, 3))))
    paths = [path for trace in trace_cracks(detection_of(mask)) for path in trace.paths_px]
    assert paths
    for path in paths:
        assert len(path) >= 2
        assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 3
        assert near[tuple(path.astype(int).T[::-1])].all()


def test_a_forked_crack_is_one_trace_of_three_paths():
    (trace,) = trace_cracks(detection_of(drawn([(20, 100), (380, 100)], [(200, 100), (200, 280)])))
    assert len(trace.paths_px) == 3
    assert length_px(trace) == pytest.approx(540, rel=0.02)


def test_a_bump_in_the_edge_is_no_branch():
    mask = cv2.circle(drawn([(20, 100), (380, 100)], width_px=11), (200, 108), 5, 255, -1)
    (trace,) = trace_cracks(detection_of(mask))
    assert len(trace.paths_px) == 1


def test_a_ring_is_one_closed_path():
    (trace,) = trace_cracks(detection_of(cv2.circle(drawn(), (200, 150), 80, 255, 5)))
    (path,) = trace.paths_px
    assert np.array_equal(path[0], path[-1])
    assert length_px(trace) == pytest.approx(2 * np.pi * 80, rel=0.07)


def test_the_hull_of_a_bent_crack_is_mostly_sound_concrete():
    detection = detection_of(drawn([(50, 50), (50, 250), (350, 250)], width_px=1))
    assert crack_share(detection.mask()) == pytest.approx(501 / 120_000)
    assert hull_share(detection, detection.mask()) == pytest.approx(30_000 / 120_000, rel=0.02)


@pytest.mark.parametrize(("island_px", "path_count"), [(16, 1), (60, 4)])
def test_a_crack_round_a_stone_is_one_line_and_round_a_slab_two(island_px, path_count):
    left, right, above, below = (200 + side * island_px // 2 for side in (-1, 1, -1, 1))
    lines = [(20, 200), (left, 200)], [(right, 200), (380, 200)]
    ways = ([(left, 200), (200, y), (right, 200)] for y in (above, below))
    (trace,) = trace_cracks(detection_of(drawn(*lines, *ways)))
    assert len(trace.paths_px) == path_count


@pytest.mark.parametrize("seed", range(10))
def test_each_trace_keeps_to_its_own_crack_however_pitted(seed):
    pitted = drawn([(20, 60), (380, 90)], [(20, 220), (380, 190)], width_px=41)
    pitted[cv2.resize(random_blobs(seed), (800, 600))[::2, ::2] > 0] = 0
    pitted |= drawn([(20, 40), (380, 70)], [(20, 240), (380, 210)])
    labels = np.where(np.arange(300)[:, None] < 140, 1, 2) * (pitted > 0)
    upper, lower = trace_cracks(Detection.of_labels(labels.astype(np.int32), np.float32([0.6, 0.9])))
    assert np.concatenate(upper.paths_px)[:, 1].max() < 140 < np.concatenate(lower.paths_px)[:, 1].min()


def test_a_large_frames_hairline_still_has_a_hull():
    corner = np.array([(0, 0), (0, 1500), (2000, 1500)])
    mask = cv2.polylines(np.zeros((1501, 2001), np.uint8), [corner], False, 255)
    assert hull_share(detection_of(mask), mask) == pytest.approx(0.5, rel=0.02)


def test_a_detection_gives_back_the_pixels_it_was_made_of():
    mask = random_blobs(0)
    assert np.array_equal(detection_of(mask).mask(), 255 * mask)


def test_rubble_in_a_gaping_crack_adds_no_length():
    mask = cv2.circle(drawn([(0, 150), (400, 150)], width_px=101), (200, 150), 24, 0, -1)
    (trace,) = trace_cracks(detection_of(mask))
    assert len(trace.paths_px) == 1
