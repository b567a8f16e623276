"""What becomes of the sightings."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.records.crack import Trace
from edge.store import reviews
from edge.store.log import Log
from edge.synthetic.cracks import DrawnCrack
from tests.merge.walls import STEADY, Wall, beside, crack, lengths_mm, merge, row
from tests.scripted import column


def review(data, sightings, state):
    with Log(data) as log:
        for seen in sightings:
            log.write(reviews.add, seen["frame_id"], "state", {seen["sighting_id"]: state})


@pytest.mark.parametrize("seed", range(3))
def test_each_crack_is_counted_once_and_whole(tmp_path, seed):
    long = crack(80, 130 + seed, 520)
    wall = Wall(long, beside(long, 0, 16), crack(330, 200, 150, np.pi / 2), seed=seed)
    (surface,) = merge(tmp_path, wall.shots(row(4) + row(4, y=260)[::-1]))
    assert lengths_mm(surface["cracks"]) == pytest.approx(lengths_mm(wall.cracks), rel=0.05)
    assert [found["width_mm"] for found in surface["cracks"]] == pytest.approx([0.4] * 3, rel=0.12)
    assert all(len(found["frames"]) >= 4 for found in surface["cracks"])
    every = column(tmp_path, "SELECT id FROM cracks ORDER BY 1")
    assert column(tmp_path, "SELECT sighting_id FROM sightings ORDER BY 1") == every


def test_one_view_that_runs_two_cracks_together_is_overruled(tmp_path):
    whole = crack(120, 150, 220)
    pieces = [DrawnCrack(whole.path_px[part], whole.widths_px[part]) for part in (slice(35), slice(52, None))]
    wall = Wall(*pieces)
    shots = [wall.shot((230, 150), found=[whole]), *wall.shots(row(3, step_px=30))]
    (surface,) = merge(tmp_path, shots)
    assert len(surface["cracks"]) == 2


def test_a_crack_that_one_view_breaks_is_still_one(tmp_path):
    wall = Wall(crack(120, 150, 220))
    shots = wall.shots(row(3, step_px=30))
    ((path,), (widths,), _) = vars(shots[0].traces[0]).values()
    shots[0].traces = [Trace((path[part],), (widths[part],), 0.9) for part in (slice(30), slice(45, None))]
    shots[0].blur_px = 0.7
    (surface,) = merge(tmp_path, shots)
    assert lengths_mm(surface["cracks"]) == pytest.approx(lengths_mm(wall.cracks), rel=0.05)


@pytest.mark.parametrize(
    ("others", "doubted"),
    [({}, True), ({"blur_px": 2.0}, False), ({"unjudged": True}, False)],
    ids=["sharp", "blurred", "unjudged"],
)
def test_only_sharp_views_cast_doubt_on_a_finding(tmp_path, others, doubted):
    wall = Wall()
    shots = [replace(shot, **others) for shot in wall.shots(row(3, step_px=30))]
    (surface,) = merge(tmp_path, [wall.shot((220, 160), found=[crack(170, 150, 100)]), *shots])
    (found,) = surface["doubtful_cracks" if doubted else "cracks"]
    assert (found["confidence"] < 0.5) == doubted
    assert not surface["cracks" if doubted else "doubtful_cracks"]


def test_width_comes_from_the_sharp_views(tmp_path):
    wall = Wall(crack(150, 150, 140, width_px=3))
    shots = wall.shots(row(4, step_px=20), STEADY)
    for shot in shots[:3]:
        shot.grey, shot.blur_px = cv2.erode(shot.grey, np.ones((3, 1))), 2.0  # smeared two pixels wider
    (surface,) = merge(tmp_path, shots)
    (found,) = surface["cracks"]
    assert min(column(tmp_path, "SELECT width_mm FROM cracks ORDER BY width_mm DESC LIMIT 3")) > 0.45
    assert found["width_mm"] == pytest.approx(0.3, abs=0.04)
    assert found["frame_id"] == surface["frames"][3]


def test_one_frames_scale_carries_to_a_close_up_that_has_none(tmp_path):
    wall = Wall(crack(400, 150, 90))
    closer = np.array([[0.5, 0, 80], [0, 0.5, 60], [0, 0, 1]])
    shots = [wall.shot((190, 150), STEADY), wall.shot((330, 150), STEADY, scale=None)]
    shots.append(wall.shot((440, 150), STEADY, turn=closer, scale=None))
    (surface,) = merge(tmp_path, shots)
    (found,) = surface["cracks"]
    assert (found["length_mm"], found["width_mm"]) == pytest.approx((9, 0.4), rel=0.1)
    assert found["severity"] == "CS2"


def test_without_a_scale_there_are_no_millimetres(tmp_path):
    wall = Wall(crack(100, 150, 300))
    (surface,) = merge(tmp_path, wall.shots(row(2), scale=None))
    (found,) = surface["cracks"]
    assert found["length_px"] == pytest.approx(wall.cracks[0].length_px, rel=0.06)
    assert {found[key] for key in ("length_mm", "width_mm", "max_width_mm", "severity")} == {None}
    assert surface["area_m2"] is None


def test_reviews_hold_through_a_new_merge(tmp_path):
    wall = Wall(crack(120, 100, 200))
    faint = wall.shot((220, 160), found=[*wall.cracks, crack(170, 200, 100)])
    (before,) = merge(tmp_path, [faint, *wall.shots(row(3, step_px=30))])
    (joint,), (doubted,) = before["cracks"], before["doubtful_cracks"]
    review(tmp_path, joint["sightings"], "rejected")
    review(tmp_path, doubted["sightings"], "confirmed")
    (after,) = merge(tmp_path)
    assert [found["id"] for found in after["rejected_cracks"]] == [joint["id"]]
    assert [(found["id"], found["confidence"]) for found in after["cracks"]] == [(doubted["id"], 0.9)]


@pytest.mark.parametrize(("aside_px", "count"), [(0, 1), (60, 2)], ids=["in line", "to one side"])
def test_a_gap_that_most_views_span_is_closed_only_if_in_line(tmp_path, aside_px, count):
    wall = Wall(crack(120, 130, 70), crack(230, 130 + aside_px, 70))
    shots = wall.shots(row(3, step_px=15))
    for shot in shots[:2]:
        one, other = shot.traces
        shot.traces = [Trace(one.paths_px + other.paths_px, one.mask_widths_px + other.mask_widths_px, 0.9)]
    (surface,) = merge(tmp_path, shots)
    assert len(surface["cracks"]) == count
    assert sum(lengths_mm(surface["cracks"])) == pytest.approx(sum(lengths_mm(wall.cracks)), rel=0.06)


def test_a_somewhat_softer_view_still_casts_doubt_on_a_wide_finding(tmp_path):
    wall = Wall(stain := crack(150, 150, 150, width_px=16))
    others = [replace(shot, blur_px=2.0) for shot in wall.shots(row(4, step_px=20), found=[])]
    (surface,) = merge(tmp_path, [wall.shot((230, 150), found=[stain]), *others])
    assert (len(surface["cracks"]), len(surface["doubtful_cracks"])) == (0, 1)
