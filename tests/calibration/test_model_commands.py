"""train, evaluate and adapt, through the command line."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from calibration.cli import main
from calibration.datasets import Example
from calibration.scores import tile_truth
from edge.config import Config
from edge.pictures import read_frame
from edge.synthetic.cracks import grow_crack, opening, paint_crack
from edge.synthetic.scene import draw_scene
from edge.vision.inspector import Inspector
from edge.vision.model_folder import Model

EVAL = Path(__file__).parents[3] / "shared" / "data" / "eval"


def calibrate(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), picture)


def wall(seed, width_px=0, darkness=0.75):
    """A picture and its mask."""
    grey = draw_scene(seed, 448, 448, crack_count=0).grey
    crack = grow_crack(np.random.default_rng(seed), np.array([0, 110], np.float32), 0, 450, width_px, 0.12)
    mask = np.where(opening(grey.shape, [crack]) > 127, 255, 0).astype(np.uint8)
    return paint_crack(grey, crack, darkness=darkness), mask


@pytest.fixture
def sorted_folder(tmp_path):
    for seed in range(6):
        save(tmp_path / "site" / "Crack" / f"c{seed}.PNG", wall(seed, 5)[0])
        save(tmp_path / "site" / "clean" / f"s{seed}.png", wall(seed + 10)[0])
    return tmp_path / "site"


def test_tile_truth_leaves_out_grazed_tiles():
    label = np.zeros((224, 4 * 224), np.uint8)
    label[100:103, 50:250] = label[50:53, 600:668] = 255
    cracked, clean = tile_truth(label)
    assert cracked.tolist() == [[True, False, True, False]]
    assert clean.tolist() == [[False, False, False, False]]
    assert tile_truth(label[:, 250 + 9 : 590])[1].all()


def test_pieces_of_one_photograph_share_a_fold():
    def folds(*names):
        return {Example(Path(name), Path(), True).fold(1000) for name in names}

    assert len(folds("deck_01.jpg", "deck_77.jpg")) == len(folds("00251.jpg", "00499_1.jpg")) == 1
    assert len(folds("00251.jpg", "00500.jpg", "deck_01.jpg")) == 3


def test_evaluate_counts_a_missed_and_a_false_picture(sorted_folder):
    assert calibrate("evaluate", sorted_folder, "--json")["accuracy"] == 1
    save(sorted_folder / "Crack" / "really-clean.png", wall(20)[0])
    save(sorted_folder / "clean" / "really-cracked.png", wall(21, 5)[0])
    scores = calibrate("evaluate", sorted_folder, "--json")
    assert scores["accuracy"] == pytest.approx(12 / 14)
    assert scores["false_alerts_per_20mp"] == pytest.approx(20e6 / (7 * 448**2))
    assert scores["f1"] is None
    assert "picture accuracy 85.71%" in calibrate("evaluate", sorted_folder)


def test_evaluate_scores_masks_and_draws_the_reliability_curve(tmp_path):
    grey, mask = wall(0, 8)
    save(tmp_path / "images" / "a.jpg", grey)
    save(tmp_path / "masks" / "a.png", mask)
    right = calibrate("evaluate", tmp_path, "--json", "--reliability", tmp_path / "curve.png")
    assert right["f1"] > 0.85 and right["cl_iou"] > 0.95 and right["tile_mcc"] == 1
    assert cv2.imread(str(tmp_path / "curve.png")) is not None
    save(tmp_path / "masks" / "a.png", mask[::-1])
    wrong = calibrate("evaluate", tmp_path, "--json")
    assert (wrong["f1"], wrong["cl_iou"], wrong["tile_mcc"]) == (0, 0, -1)
    assert [band["true_share"] for band in wrong["reliability"]] == [0]


def test_faults_in_a_labelled_folder_are_named(sorted_folder, tmp_path):
    (sorted_folder / "clean" / "empty.jpg").touch()
    output = calibrate("evaluate", sorted_folder, status=1)
    assert "empty.jpg" in output and "12 pictures" in output
    save(tmp_path / "loose" / "a.png", wall(0)[0])
    assert "crack/ and clean/" in calibrate("evaluate", tmp_path / "loose", status=1)
    save(tmp_path / "loose" / "images" / "b.png", wall(0)[0])
    assert "b.png: no mask" in calibrate("evaluate", tmp_path / "loose", status=1)
    assert "at least 5" in calibrate("adapt", sorted_folder / "Crack", "--out", tmp_path / "out", status=1)
    assert "both" in calibrate("train", sorted_folder / "Crack", "--out", tmp_path / "out", status=1)


def test_adapt_says_when_it_did_not_help(sorted_folder, tmp_path):
    assert "did not help" in calibrate("adapt", sorted_folder, "--out", tmp_path / "out")
    assert Model.load(tmp_path / "out") == Model.load(None)


def test_adapt_learns_that_a_sites_sealed_cracks_do_not_count(tmp_path):
    for name, seeds in {"site": range(15), "next-day": range(100, 105)}.items():
        for seed in seeds:
            save(tmp_path / name / "crack" / f"{seed}.png", wall(seed, 3)[0])
            save(tmp_path / name / "clean" / f"{seed}.png", wall(seed + 50, 14, darkness=0.5)[0])
    result = calibrate("adapt", tmp_path / "site", "--out", tmp_path / "out", "--json")
    assert result["helped"] and result["before"]["accuracy"] < 0.7 < 0.9 < result["after"]["accuracy"]
    assert (
        calibrate("evaluate", tmp_path / "next-day", "--model", tmp_path / "out", "--json")["accuracy"] >= 0.9
    )


def test_train_makes_a_model_that_finds_cracks_in_int8_as_in_float(sorted_folder, tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="needs the train extra")
    for name, count in {
        "stock.BATCH": 8,
        "recipe.RANGE_PICTURES": 20,
        "recipe.FEWEST_HEAD_SAMPLES": 150,
    }.items():
        monkeypatch.setattr(f"calibration.training.{name}", count)
    calibrate("train", sorted_folder, "--out", tmp_path / "out", "--steps", 30)
    for model in tmp_path / "out", tmp_path / "out" / "float":
        assert calibrate("evaluate", sorted_folder, "--model", model, "--json")["accuracy"] > 0.9


@pytest.mark.skipif(not EVAL.exists(), reason="needs the public photographs in ../shared/data")
@pytest.mark.parametrize(
    ("folder", "score", "floor"),
    [
        ("deepcrack", "f1", 0.83),
        ("uav75", "cl_iou", 0.55),
        ("facades", "tile_mcc", 0.75),
    ],
)
def test_the_shipped_model_on_real_photographs(folder, score, floor):
    assert calibrate("evaluate", EVAL / folder, "--json")[score] >= floor


@pytest.mark.skipif(not EVAL.exists(), reason="needs the public photographs in ../shared/data")
def test_the_shipped_model_on_every_fourth_metu_tile(tmp_path):
    for path in sorted((EVAL / "metu").glob("*/*"))[::4]:
        (tmp_path / path.parent.name).mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / path.parent.name)
    assert calibrate("evaluate", tmp_path, "--json")["accuracy"] >= 0.99


@pytest.mark.skipif(not EVAL.exists(), reason="needs the public photographs in ../shared/data")
def test_the_black_recess_beside_a_real_wall_is_not_a_crack():
    findings = Inspector(None, Config().gate).inspect(read_frame(EVAL / "large" / "krakn_wall.jpg"))
    assert not findings.mask[:, :450].any()  # the recess
    assert findings.mask[:, 1150:1800].any(axis=1).mean() > 0.9  # the hairline down the wall
