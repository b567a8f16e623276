from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibration.gate.faults import Faults
from edge.config.gate import GateSettings
from edge.pictures import read_frame
from edge.records.tiles import ADVICE, grid_shape
from edge.synthetic.scene import draw_scene
from edge.vision.gate import Gate

CONCRETE = draw_scene(1, 896, 672, crack_count=0).grey
PHOTOGRAPHS = Path(__file__).parents[3] / "shared/data/train"
SAVED = (90,)


def judge(picture, gate=None, **faults):
    with ThreadPoolExecutor(2) as pool:
        return Gate(gate or GateSettings()).judge(
            Faults(**faults).apply(picture, np.random.default_rng(0)), pool
        )


@pytest.mark.parametrize(
    ("faults", "reason"),
    [
        ({}, ""),
        ({"defocus_sigma_px": 1.3, "noise": 2}, ""),
        ({"brightness": 0.4, "noise": 2}, ""),
        ({"defocus_sigma_px": 3}, "defocus"),
        ({"defocus_sigma_px": 3, "noise": 2}, "defocus"),
        ({"defocus_sigma_px": 4, "noise": 4, "disc": True}, "defocus"),
        ({"motion_px": 15}, "motion"),
        ({"brightness": 0.08}, "dark"),
        ({"brightness": 3.5}, "glare"),
        ({"noise": 25}, "noise"),
        ({"jpeg_qualities": (8, *SAVED)}, "compression"),
    ],
)
def test_names_the_fault(faults, reason):
    assert set(judge(CONCRETE, **{"jpeg_qualities": SAVED} | faults).reasons.flat) == {reason}
    assert not reason or reason in ADVICE


@pytest.mark.parametrize("level", [0, 30, 128, 235, 255])
@pytest.mark.parametrize("noise", [0, 1, 4])
def test_a_blank_view_is_never_judged(level, noise):
    quality = judge(np.full((448, 448), level), noise=noise)
    assert (quality.reasons != "").all()
    assert quality.blur_sigma_px is None


def test_smooth_paint_in_focus_is_judged():
    painted = 190 + 0.2 * (CONCRETE - CONCRETE.mean())
    assert (judge(painted, noise=1.5, jpeg_qualities=SAVED).reasons == "").all()


def test_one_blurred_tile_is_not_hidden_by_its_sharp_neighbours():
    picture, middle = CONCRETE.copy(), np.s_[224:448, 224:448]
    picture[middle] = Faults(defocus_sigma_px=4).apply(CONCRETE, np.random.default_rng(0))[middle]
    assert np.argwhere(judge(picture, noise=2).reasons != "").tolist() == [[1, 1]]


def test_the_measured_blur_follows_the_real_one():
    for added_px in (0, 1, 1.5):
        measured_px = judge(CONCRETE, defocus_sigma_px=added_px, noise=1).blur_sigma_px
        assert measured_px == pytest.approx(np.hypot(0.8, added_px), abs=0.35)


def test_a_sliver_is_judged_with_its_surroundings():
    quality = judge(CONCRETE[:225, :450])
    assert quality.reasons.tolist() == [[""] * 3] * 2
    assert quality.brisque[1, 2] == pytest.approx(judge(CONCRETE[1:225, 226:450]).brisque[0, 0], abs=0.01)


def test_a_picture_smaller_than_a_tile_is_judged_unless_it_is_tiny():
    assert judge(CONCRETE[:100, :150]).reasons.tolist() == [[""]]
    assert judge(CONCRETE[:100, :150], defocus_sigma_px=4).reasons[0, 0] != ""
    assert judge(CONCRETE[:20, :300]).reasons.tolist() == [["small", "small"]]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 500), st.integers(1, 500), st.sampled_from([0, 1, 4]))
def test_any_size_gets_a_score_for_every_tile(height_px, width_px, brightness):
    quality = judge(CONCRETE[:height_px, :width_px], brightness=brightness)
    assert quality.brisque.shape == quality.reasons.shape == grid_shape(height_px, width_px)
    assert ((quality.brisque >= 0) & (quality.brisque <= 100)).all()


def test_the_brisque_threshold_refuses_the_tiles_at_or_above_it():
    scores = judge(CONCRETE).brisque
    threshold = float(np.sort(scores.ravel())[6])
    reasons = judge(CONCRETE, GateSettings(brisque_threshold=threshold)).reasons
    assert (reasons == np.where(scores >= threshold, "brisque", "")).all()


@pytest.mark.skipif(not PHOTOGRAPHS.is_dir(), reason="needs the public photographs in ../shared")
@pytest.mark.parametrize("folder", ["metu/clean", "sdnet/images"])
def test_real_concrete_is_judged_until_it_is_defocused(folder):
    paths = sorted((PHOTOGRAPHS / folder).iterdir())
    pictures = [read_frame(path).grey for path in paths[:: len(paths) // 30]]
    assert np.mean([judge(picture).reasons != "" for picture in pictures]) <= 0.1
    spoilt = [judge(picture, defocus_sigma_px=3, noise=3, jpeg_qualities=SAVED) for picture in pictures]
    assert np.mean([quality.reasons != "" for quality in spoilt]) >= 0.9
