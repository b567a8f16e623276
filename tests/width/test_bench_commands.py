import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from calibration.cli import main
from edge.config.optics import OpticsSettings
from edge.config.scale import ScaleSettings
from edge.records.frame import Frame
from edge.scaling import ScaleFinder
from tests.boards import CAMERA, DISTORTION, photograph_boards

PROFILES = Path(__file__).parents[3] / "shared/data/width-profiles.csv"


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def figures(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_focus_gives_the_rig_papers_figures():
    expected = {"dof_mm": 164, "near_mm": 190, "far_mm": 367, "mm_per_px": 0.105, "fov_mm": 574}
    expected |= {"near_2px_mm": 218, "far_2px_mm": 293, "defocus_px": 3.92, "airy_px": 4.47}
    result = figures("focus")
    assert {name: result[name] for name in expected} == pytest.approx(expected, rel=0.004)


def test_focus_beyond_the_hyperfocal_distance_has_no_far_limit(tmp_path):
    result = figures("focus", "--focus-mm", 5000, "--plot", tmp_path / "f.png")
    assert (result["far_mm"], result["mm_per_px"]) == (None, 1.5)
    assert cv2.imread(str(tmp_path / "f.png")).std() > 10
    assert "to inf mm" in run("focus", "--focus-mm", 5000).stdout


def test_a_recommended_setting_shows_the_crack_throughout_the_range():
    job = "focus", "--near-mm", 200, "--far-mm", 300
    advice = figures(*job, "--crack-mm", 0.2, "--exposure-us", 500)["recommendation"]
    check = figures(*job, "--focus-mm", advice["focus_mm"], "--f-number", advice["f_number"])
    assert max(place["finest_crack_mm"] for place in check["range"]) <= 0.2
    assert advice["max_speed_mm_s"] == 240  # two pixels of 0.06 mm in 500 µs
    assert "No setting" in run(*job, "--crack-mm", 0.03).stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("focus --distance-mm 0", "0 is impossible"),
        ("focus --distance-mm -350", "-350"),
        ("focus --distance-mm 6", "6, inside the focal length"),
        ("focus --f-number nan", "nan"),
        ("focus --focus-mm 5", "focus_mm is 5, inside the focal length"),
        ("focus --near-mm 400", "near_mm is 400"),
        ("focus --width-px 0", "width_px is 0"),
        ("marker --size-mm 0", "0"),
        ("marker --size-mm nan", "nan"),
        ("marker --out marker.doc", "marker.doc"),
    ],
)
def test_impossible_values_are_named(arguments, named):
    result = run(*arguments.split())
    assert result.exit_code == 2
    assert named in result.stderr.splitlines()[-1]


def test_live_sharpness_is_highest_in_focus(tmp_path):
    (tmp_path / "c.toml").write_text("[sim]\nwidth_px = 448\nheight_px = 448\ndistance_mm = 250")

    def sharpness(focus_mm):
        options = "--config", tmp_path / "c.toml", "--camera", "sim", "--frames", 1, "--focus-mm", focus_mm
        return float(run("focus", "--live", *options).stdout.split()[1])

    assert sharpness(250) > 1.2 * sharpness(180)


def test_a_calibrated_lens_straightens_measurements(tmp_path):
    out = tmp_path / "rig/lens.json"
    lens = figures("lens", photograph_boards(tmp_path, tilt=0.5), "--out", out)
    assert lens["focal_px"] == pytest.approx(600, rel=0.005)

    finder = ScaleFinder(ScaleSettings(), OpticsSettings(distance_mm=300, lens_file=out))
    scale = finder.with_scale(Frame(np.zeros((640, 960), np.uint8), b"", ".png", "rig")).scale
    ends_mm = np.array([[150, 110, 300], [200, 135, 300.0]])
    ends_px = cv2.projectPoints(ends_mm, np.zeros(3), np.zeros(3), CAMERA, DISTORTION)[0].reshape(2, 2)
    assert np.hypot(*np.diff(ends_px, axis=0)[0]) * scale.mm_per_px < 0.9 * np.hypot(50, 25)
    assert np.hypot(*np.diff(scale.to_mm(ends_px), axis=0)[0]) == pytest.approx(np.hypot(50, 25), rel=0.01)
    assert scale.lens.id == lens["id"]


def test_too_few_or_only_square_on_pictures_give_no_calibration(tmp_path):
    pictures, out = photograph_boards(tmp_path, tilt=0), tmp_path / "lens.json"
    assert "tilted by" in run("lens", pictures, "--out", out).stderr
    assert (
        "shows in 2 of 2 pictures" in run("lens", pictures / "0.png", pictures / "1.png", "--out", out).stderr
    )
    assert not out.exists()


@pytest.mark.skipif(not PROFILES.exists(), reason="the gauge-read profiles are not in ../shared/data")
def test_real_profiles_beat_the_published_method():
    scores = figures("widths", PROFILES)
    assert scores["mae_mm"] < 0.025
    assert scores["covered"] > 0.93


def test_widths_scores_against_the_gauge_column(tmp_path):
    levels = "200 " * 12 + "120 " + "40 " * 5 + "120 " + "200 " * 12  # 6 px
    (tmp_path / "p.csv").write_text(f"width_mm,mm_per_px,grey_levels\n0.5,0.1,{levels}\n")
    assert figures("widths", tmp_path / "p.csv")["bias_mm"] == pytest.approx(0.1, abs=0.02)
    (tmp_path / "p.csv").write_text("width_mm,mm_per_px,grey_levels\n0.5,0.1,1 2 3\n")
    result = run("widths", tmp_path / "p.csv")
    assert (result.exit_code, "line 2: there are 3 grey_levels" in result.stderr) == (1, True)


@pytest.mark.parametrize("arguments", ["focus --plot", "evaluate absent --reliability"])
def test_a_plot_of_an_unknown_kind_is_refused_before_any_work(tmp_path, arguments):
    result = run(*arguments.split(), tmp_path / "plot.txt")
    assert (result.exit_code, "must end in .png, .svg or .pdf" in result.stderr) == (2, True)


@pytest.mark.parametrize("arguments", ["focus --plot", "marker --out", "lens --board"])
def test_the_folder_of_an_output_is_made(tmp_path, arguments):
    assert run(*arguments.split(), tmp_path / "new/sheet.png").exit_code == 0
    assert (tmp_path / "new/sheet.png").is_file()
