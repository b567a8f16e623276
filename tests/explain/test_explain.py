import json

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from calibration.cli import main
from calibration.explain.grad_cam import grad_cam_plus_plus
from calibration.explain.hiding import HIDDEN_SHARE, hottest, moved_at_random
from calibration.explain.lime import lime
from calibration.explain.subject import Reading
from edge.synthetic.cracks import grow_crack, paint_crack
from edge.synthetic.scene import draw_scene
from tests.thermal.drawing import Camera, temperatures

WALL = draw_scene(3, 600, 448, crack_count=0).grey
CRACK = grow_crack(np.random.default_rng(3), np.array([330, 20], np.float32), np.pi / 2 - 0.1, 420, 5, 0.08)
CRACKED_TILES = ([0, 1], [1, 1])  # so whichever is explained, the crack goes on outside it


def explain(*arguments, status=0):
    result = CliRunner().invoke(main, ["explain", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


@pytest.fixture
def photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("pier $x_$.png", paint_crack(WALL, CRACK))
    return tmp_path / "pier $x_$.png"


def test_hiding_what_each_points_to_lowers_the_score_far_more_than_hiding_at_random(photo):
    result = explain(photo, "--json")
    assert result["tile"] in CRACKED_TILES
    for check in (result["grad_cam"], result["lime"]):
        drop, random_drop = (result["score"] - check[key] for key in ("score_hidden", "score_random_hidden"))
        assert drop > random_drop + 0.3
    assert cv2.imread(result["figure"]).std() > 20


def test_a_logged_frame_is_explained_from_its_kept_picture(rig, photo):
    [record] = rig.records(photo)
    photo.unlink()
    logged = ("--data", rig.data, "--frame", record["frame"], "--samples", 60)
    result = explain(*logged, "--json")
    assert result["tile"] in CRACKED_TILES
    assert result["score"] == pytest.approx(max(crack["confidence"] for crack in record["cracks"]), abs=0.1)
    assert "(not cracked)" in explain(*logged, "--tile", "0,2", "--out", "new/sliver.pdf")
    assert "has no frame 'nope'" in explain("--data", rig.data, "--frame", "nope", status=1)


def test_a_small_blank_picture_has_nothing_to_explain(photo):
    cv2.imwrite("blank.png", np.full((40, 70), 128, np.uint8))
    result = explain("blank.png", "--samples", 60, "--json")
    assert result["score"] == result["lime"]["score_hidden"] == 0


def test_what_cannot_be_explained_gets_a_message(photo):
    (photo.parent / "i7.jpg").write_bytes(Camera().shoot(temperatures()))
    cv2.imwrite("tiny.png", WALL[:8])
    assert "either a photograph" in explain(status=2)
    assert "from 0,0 to 1,2" in explain(photo, "--tile", "2,0", status=2)
    assert "such as 3,12" in explain(photo, "--tile", "first", status=2)
    assert "overwrite" in explain(photo, "--out", photo, status=2)
    assert "No such file" in explain("absent.jpg", status=1)
    assert "holds no log.db" in explain("--frame", "1", status=1)
    assert "only temperatures" in explain("i7.jpg", status=1)
    assert "too small" in explain("tiny.png", status=1)


def test_lime_finds_the_one_spot_that_a_model_looks_at_and_not_a_darker_one():
    class Spotter:
        tile = WALL[:224, :224].copy()
        tile[40:56, 168:184], tile[150:180, 40:70] = 60, 0

        def read(self, tile):
            return Reading(0, 255 - tile[40:56, 168:184].mean())

    weights = lime(Spotter(), 120, np.random.default_rng(0), lambda: None)
    assert weights[48, 176] == weights.max()
    assert abs(weights[165, 55]) < 0.1 * weights.max()


def test_grad_cam_agrees_with_the_papers_formula_on_pytorchs_derivatives():
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    maps, slopes = torch.tensor(rng.random((4, 2, 3)), requires_grad=True), rng.normal(0, 0.5, (4, 2, 3))
    score, weights = (maps * torch.tensor(slopes)).sum().exp(), np.zeros(4)
    for place in np.ndindex(maps.shape):
        derivatives = [score]
        for _ in range(3):
            derivatives.append(torch.autograd.grad(derivatives[-1], maps, create_graph=True)[0][place])
        first, second, third = (derivative.item() for derivative in derivatives[1:])
        weights[place[0]] += second / (2 * second + maps[place[0]].sum().item() * third) * max(first, 0)
    expected = np.tensordot(weights, maps.detach().numpy(), 1) / score.item()
    assert grad_cam_plus_plus(maps.detach().numpy(), slopes) == pytest.approx(expected, rel=1e-5)


def test_a_random_region_is_as_large_as_the_one_pointed_to():
    rng, heat = np.random.default_rng(0), np.zeros((224, 224), np.float32)
    heat[100] = 1
    region = hottest(heat)
    assert region[90:111].all()
    assert {moved.mean() for moved in moved_at_random(region, 5, rng)} == {region.mean()} == {HIDDEN_SHARE}
