"""Which frames are joined, and where they are put."""

import cv2
import numpy as np
import pytest

from benchmarks.known_survey import Shot
from edge.records.scale import Scale
from edge.synthetic.survey import Shake
from tests.merge.walls import FRAME_PX, STEADY, Wall, crack, frame_counts, lengths_mm, merge, row


def tiled(grey):
    """Joints, and the same bolt hole in every tile."""
    for left in range(0, grey.shape[1], 70):
        grey[:, left : left + 4] = 60
        for top in range(0, grey.shape[0], 70):
            grey[top : top + 4] = 60
            cv2.circle(grey, (left + 25, top + 40), 6, 40, -1)
            cv2.rectangle(grey, (left + 45, top + 15), (left + 55, top + 22), 230, -1)
    return grey


def centres_px(surface):
    return np.array([np.mean(placement["outline_px"], axis=0) for placement in surface["placements"]])


def test_frames_in_any_order_and_upside_down_are_joined(tmp_path):
    wall = Wall(crack(100, 150, 600))
    shots = wall.shots(row(5))
    shots[1] = wall.shot(row(5)[1], turn=np.array([[-1, 0, FRAME_PX[0]], [0, -1, FRAME_PX[1]], [0, 0, 1]]))
    (surface,) = merge(tmp_path, [shots[index] for index in (2, 4, 0, 3, 1)])
    assert lengths_mm(surface["cracks"]) == pytest.approx(lengths_mm(wall.cracks), rel=0.05)


def test_different_places_stay_apart_and_keep_their_cracks(tmp_path):
    """Even with the same crack, joints and date stamp in the same spots."""
    walls = [Wall(crack(100, 160, 120), seed=seed, dress=tiled) for seed in range(3)]
    shots = [
        *walls[0].shots(row(2), STEADY),
        *walls[1].shots(row(2), STEADY),
        walls[2].shot(row(1)[0], STEADY),
    ]
    for shot in shots:
        cv2.putText(shot.grey, "2027-01-04 10:32", (20, 225), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 255, 2)
    surfaces = merge(tmp_path, shots)
    assert frame_counts(surfaces) == [1, 2, 2]
    assert [len(surface["cracks"]) for surface in surfaces] == [1, 1, 1]
    assert "no other frame matches" in surfaces[2]["apart_because"]


def test_tiles_are_joined_by_their_grain_not_by_their_joints(tmp_path):
    (surface,) = merge(tmp_path, Wall(dress=tiled).shots(row(4), STEADY))
    assert np.diff(centres_px(surface), axis=0) == pytest.approx(np.tile([110, 0], (3, 1)), abs=3)


@pytest.mark.parametrize("period_px", [64, 150])
def test_a_printed_pattern_is_not_joined(tmp_path, period_px):
    wall = Wall(dress=lambda grey: np.tile(grey[:period_px, :period_px], (10, 15))[:600, :900])
    surfaces = merge(tmp_path, wall.shots(row(3)))
    assert frame_counts(surfaces) == [1, 1, 1]
    assert all("repeats exactly" in surface["apart_because"] for surface in surfaces)


def test_identical_panels_do_not_fold_a_wall_onto_itself(tmp_path):
    wall = Wall(size_px=(1110, 300), dress=lambda grey: np.tile(grey[:, :370], 3))
    (surface,) = merge(tmp_path, wall.shots(row(7), STEADY))
    assert np.diff(centres_px(surface)[:, 0]) == pytest.approx(110, abs=3)


def test_blank_frames_are_not_joined(tmp_path):
    rng = np.random.default_rng(0)
    noises = [
        (150 + sigma * rng.standard_normal(FRAME_PX[::-1])).astype(np.uint8) for sigma in (0, 0.5, 3, 3)
    ]
    assert frame_counts(merge(tmp_path, [Shot(grey, []) for grey in noises])) == [1, 1, 1, 1]


@pytest.mark.parametrize(("key", "near", "far"), [("chainage_m", 0.1, 50), ("latitude", 1e-5, 0.01)])
def test_frames_taken_far_apart_are_not_joined_however_alike(tmp_path, key, near, far):
    wall, offsets = Wall(), (0, near, far)
    positions = [{key: 45.0 + offset, "longitude": 7.0} for offset in offsets]
    shots = [wall.shot(centre, position=at) for centre, at in zip(row(3), positions, strict=True)]
    assert frame_counts(merge(tmp_path, shots)) == [1, 2]


def test_a_loop_closes_through_a_distorting_lens_and_its_middle_is_a_hole(tmp_path):
    ring = [(200 + 150 * column, 150) for column in range(4)] + [(650, 290), (650, 430)]
    ring += [(500, 460), (350, 460), (200, 450), (190, 300)]
    wall = Wall(crack(150, 100, 380, np.pi / 2))
    shots = wall.shots(ring, Shake(tilt_deg=4, zoom=0.02, blur_px=0.8))
    lens = np.array([[320, 0, 159.5], [0, 320, 119.5], [0, 0, 1]]), np.array([0.1, 0, 0, 0])
    points = np.float32(np.dstack(np.meshgrid(*map(np.arange, FRAME_PX))))
    sources = cv2.undistortPoints(points.reshape(-1, 1, 2), *lens, P=lens[0]).reshape(points.shape)
    for shot in shots:
        shot.grey = cv2.remap(shot.grey, sources, None, cv2.INTER_CUBIC)
        for trace in shot.traces:
            rays = np.column_stack(
                [(trace.paths_px[0] - (159.5, 119.5)) / 320, np.ones(len(trace.paths_px[0]))]
            )
            bent = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), *lens)[0][:, 0]
            trace.paths_px[0][:] = bent.clip(0, np.subtract(FRAME_PX, 1))
    (surface,) = merge(tmp_path, shots)
    assert lengths_mm(surface["cracks"]) == pytest.approx(lengths_mm(wall.cracks), rel=0.05)
    assert surface["misfit_px"] < 0.5
    (hole,) = surface["holes"]
    assert hole["reason"] == "not photographed"
    assert hole["centre_px"] == pytest.approx(centres_px(surface).mean(axis=0), abs=60)


def test_a_marker_in_one_frame_gives_true_lengths_in_a_slanted_survey(tmp_path):
    wall = Wall(crack(150, 150, 450), crack(500, 200, 80, np.pi / 2))
    slant = np.array([[1, 0, 0], [0, 1.3, -30], [0, 0, 1.0]])
    marker = Scale("marker", 0.114, 0.01, homography=tuple((np.diag([0.1, 0.1, 1]) @ slant).flat))
    shots = wall.shots(row(4, y=190), STEADY, turn=slant, scale=None)
    shots[0].details["scale"] = marker
    (surface,) = merge(tmp_path, shots)
    assert surface["scale_source"] == "marker"
    assert lengths_mm(surface["cracks"]) == pytest.approx(lengths_mm(wall.cracks), rel=0.04)
