import json
import re

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from calibration.cli import main
from calibration.gate.study import recommend
from edge.synthetic.scene import draw_scene
from edge.vision.gate.network import OUTPUTS, FaultNetwork


def calibrate(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def save(path, grey):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), grey)
    return path


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


@pytest.fixture
def site(tmp_path):
    for seed in range(3):
        save(tmp_path / f"site/crack/{seed}.png", draw_scene(seed, 224, 224, 1).grey)
        save(tmp_path / f"site/clean/{seed}.png", draw_scene(seed, 224, 224, 0).grey)
    return tmp_path / "site"


def test_the_terminal_says_what_to_do_about_an_unseen_surface(rig, tmp_path):
    blurred = cv2.GaussianBlur(draw_scene(0, 448, 448, 0).grey, (0, 0), 4)
    output = rig.run(save(tmp_path / "blurred.jpg", blurred)).output
    assert "incomplete" in output
    assert "4 tiles not judged, out of focus" in output


def test_the_ignore_mask_hides_the_rig_but_not_in_another_cameras_picture(rig, tmp_path):
    mask = np.zeros((448, 672), np.uint8)
    mask[:, 300:] = 255
    rig.configure(f"[gate]\nignore_mask = '{save(tmp_path / 'mask.png', mask)}'")
    grey = draw_scene(0, 672, 448, 0).grey
    grey[:, 300:448] = 5  # a black arm
    grey[:, 448:] = draw_scene(0, 224, 448, 1).grey

    record = json.loads(rig.run(save(tmp_path / "rig.png", grey), "--json").stdout)
    assert record["tiles"]["rows"] == [".--", ".--"]
    assert (record["verdict"], record["coverage"], record["cracks"]) == ("clear", 1, [])

    other = rig.run(save(tmp_path / "other.png", grey[:440]), "--json")
    assert json.loads(other.stdout)["verdict"] == "cracked"
    assert "not applied" in other.stderr


def test_a_repainted_ignore_mask_has_the_photograph_analysed_again(rig, tmp_path):
    mask = np.zeros((448, 672), np.uint8)
    mask[:, 224:] = 255
    rig.configure(f"[gate]\nignore_mask = '{save(tmp_path / 'mask.png', mask)}'")
    photograph = save(tmp_path / "rig.png", draw_scene(0, 672, 448, 0).grey)
    (first,) = rig.records(photograph)
    assert rig.records(photograph) == [first]

    mask[:, :448] = 0
    save(tmp_path / "mask.png", mask)
    (second,) = rig.records(photograph)
    assert (second["supersedes"], second["tiles"]["rows"]) == (first["frame"], ["..-", "..-"])


@pytest.mark.parametrize(
    ("mask", "cause"), [(None, "mask.png"), (np.full((9, 9), 255, np.uint8), "every tile")]
)
def test_an_unusable_ignore_mask_is_a_config_error(rig, site, tmp_path, mask, cause):
    if mask is not None:
        save(tmp_path / "mask.png", mask)
    result = rig.configure(f"[gate]\nignore_mask = '{tmp_path / 'mask.png'}'").run(site)
    assert result.exit_code == 2
    assert "gate.ignore_mask" in result.stderr
    assert cause in result.stderr


def test_the_study_sweeps_the_papers_levels_and_plots_them(site, tmp_path):
    result = calibrate("gate", site, "--plot", tmp_path / "new/study.png", "--json")
    study = json.loads(result.stdout)
    assert [row["level"] for row in study["noise"]] == [0, 10, 20, 30, 40, 50]
    assert [row["level"] for row in study["blur"]] == [0, 1, 2, 5, 8, 10]
    assert [row["threshold"] for row in study["thresholds"]] == [45, 55, 65, 75, 85]
    sharp, blurred = study["blur"][0], study["blur"][-1]
    assert sharp["brisque"] < blurred["brisque"]
    assert (sharp["refused"], blurred["refused"]) == (0, 1)
    assert sharp["accuracy"] > 0.6
    assert study["recommended_threshold"] == recommend(study["thresholds"])
    assert cv2.imread(str(tmp_path / "new/study.png")).std() > 0


def test_the_recommendation_is_the_most_lenient_of_the_best():
    sweep = zip((45, 55, 65, 75, 85), (None, 0.9, 0.89, 0.7, 0.6), strict=True)
    assert recommend([{"threshold": threshold, "mcc": mcc} for threshold, mcc in sweep]) == 65


def test_cleaning_leaves_out_poor_and_broken_pictures(site, tmp_path):
    good = files_in(site)
    save(site / "clean/white.png", np.full((224, 224), 255, np.uint8))  # whose BRISQUE score is a perfect 0
    save(site / "crack/blurred.png", cv2.GaussianBlur(draw_scene(0, 224, 224, 1).grey, (0, 0), 5))
    (site / "crack/empty.jpg").touch()
    arguments = ["gate", site, "--plot", tmp_path / "study.svg", "--clean"]
    result = calibrate(*arguments, tmp_path / "good", "--threshold", 80)
    assert files_in(tmp_path / "good") == good
    assert "Copied 6 of 9" in result.stdout
    assert (result.exit_code, result.stderr.count("empty.jpg")) == (1, 1)
    assert "Copied 0 of 9" in calibrate(*arguments, tmp_path / "strict", "--threshold", 1).stdout


def test_a_folder_with_masks_is_studied_by_tile_and_cleaned_with_its_masks(tmp_path):
    scene, mask = draw_scene(0, 672, 448, 1), np.zeros((448, 672), np.uint8)
    cv2.polylines(mask, [scene.cracks[0].path_px.astype(np.int32)], False, 255, 5)
    save(tmp_path / "site/images/a.jpg", scene.grey)
    save(tmp_path / "site/masks/a.png", mask)
    options = ["--plot", tmp_path / "study.png", "--clean", tmp_path / "good", "--threshold", 80, "--json"]
    assert json.loads(calibrate("gate", tmp_path / "site", *options).stdout)["blur"][0]["mcc"] > 0.5
    assert files_in(tmp_path / "good") == ["images/a.jpg", "masks/a.png"]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["site", "--clean", "site/good"], 2, "is inside"),
        (["site/crack", "--clean", "site/clean"], 2, "already holds files"),
        (["site", "--plot", "study.doc"], 2, "must end in"),
        (["site", "--threshold", "50"], 2, "only applies to --clean"),
        (["site/crack"], 1, "both cracked and clean"),
        (["nowhere"], 1, "nowhere"),
    ],
)
def test_a_study_that_cannot_run_says_why_in_one_line(site, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(site.parent)
    result = calibrate("gate", *arguments)
    assert (result.exit_code, len(result.stderr.splitlines())) == (status, 1)
    assert cause in result.stderr


def test_training_is_repeatable_and_learns(tmp_path):
    pytest.importorskip("torch", reason="needs the training extra")
    for seed in range(24):
        save(tmp_path / f"site/clean/wall{seed}.png", draw_scene(seed, 256, 256, 0).grey)
    first, second = (
        calibrate("train-gate", tmp_path / "site", "--tiles", 600, "--out", tmp_path / name) for name in "ab"
    )
    features = np.ones((1, np.load(tmp_path / "a")["weights0"].shape[1]), np.float32)
    outputs = [FaultNetwork(tmp_path / name)(features) for name in "ab"]
    assert all(outputs[0][name] == outputs[1][name] for name in OUTPUTS)
    assert first.exit_code == second.exit_code == 0
    blur_errors = re.search(r"blur +([\d.]+)% false alarms, +([\d.]+)% missed", first.stdout).groups()
    assert sum(map(float, blur_errors)) < 50  # guessing gives 100
