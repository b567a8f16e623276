"""The papers' methods through `edge-calibrate` and `edge-capture`."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

pytest.importorskip("safetensors", reason="needs the train extra")
pytest.importorskip("torch", reason="needs the train extra")

from safetensors.numpy import save_file

from calibration import progress
from calibration.datasets import list_examples
from calibration.papers.backbones import POOL, VGG16_LAYERS, resnet50, vgg16_convolution
from calibration.papers.tiles import read_tiles
from calibration.papers.weights import load_weights, random_weights
from edge.synthetic.cracks import grow_crack, opening, paint_crack
from edge.synthetic.scene import draw_scene
from edge.vision.model_folder import Model
from edge.vision.papers.classifier import Extractor, TileClassifier
from edge.vision.papers.methods import METHODS
from tests.calibration.test_model_commands import calibrate

ROOT = Path(__file__).parents[2]
METU = ROOT.parent / "shared" / "data" / "train" / "metu"


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), picture)
    return path


def wall(seed, cracked, width_px=224, height_px=224):
    """A picture and its mask. The crack runs along the first row of tiles."""
    grey, rng = draw_scene(seed, width_px, height_px, crack_count=0).grey, np.random.default_rng(seed)
    crack = grow_crack(rng, np.array([0, 110], np.float32), 0, width_px, 6, 0.1)
    mask = np.where(opening(grey.shape, [crack]) > 127, 255, 0).astype(np.uint8)
    return (paint_crack(grey, crack, darkness=0.75), mask) if cracked else (grey, 0 * mask)


@pytest.fixture(scope="module", autouse=True)
def quick_quantising():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("calibration.papers.recipes.RANGE_TILES_OF_A_CLASS", 1)
        yield


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    for seed in range(24):
        grey = wall(seed, seed % 2)[0]
        grey = cv2.GaussianBlur(grey, (0, 0), 1) if seed % 3 == 0 else grey
        save(folder / ("clean", "crack")[seed % 2] / f"wall{seed}.png", grey)
    return folder


@pytest.fixture(scope="module")
def fusion(labelled, tmp_path_factory):
    out = tmp_path_factory.mktemp("models") / "fusion"
    calibrate("train", labelled, "--method", "resnet50-curvelet", "--out", out)
    return out


@pytest.fixture
def photograph(tmp_path):
    return save(tmp_path / "pier.png", wall(100, True, 448, 470)[0])


def test_a_trained_model_gives_the_default_models_record_without_the_training_extra(rig, fusion, photograph):
    for package in ("torch", "onnx", "sklearn", "safetensors", "huggingface_hub"):
        (rig.folder / "absent" / package).mkdir(parents=True)
        (rig.folder / "absent" / package / "__init__.py").write_text("raise ImportError")
    arguments = photograph, "--mm-per-px", 0.1
    process = rig.start(*arguments, "--model", fusion, PYTHONPATH=str(rig.folder / "absent"))
    assert process.wait(120) == 0, rig.said
    (record,), (default,) = rig.printed, rig.records(*arguments, "--survey", "default")

    assert record["model"].startswith("resnet50-curvelet-")
    assert record["tiles"]["rows"] == ["##", "..", ".."]
    (crack,) = record["cracks"]
    assert (record.keys(), crack.keys()) == (default.keys(), default["cracks"][0].keys())
    assert crack["width_mm"] == pytest.approx(default["cracks"][0]["width_mm"], rel=0.15)
    assert record["crack_share"] == pytest.approx(wall(100, True, 448, 470)[1].mean() / 255, rel=0.4)
    assert record["hull_share"] > 1.5 * record["crack_share"]


def test_the_literal_chain_discards_a_cracked_tile_that_brisque_refuses(rig, fusion, tmp_path, monkeypatch):
    grey = wall(100, True, 448)[0]
    grey[:, 224:] = cv2.GaussianBlur(grey[:, 224:], (0, 0), 1)
    path = save(tmp_path / "half-blurred.png", grey)
    monkeypatch.chdir(fusion.parent)
    (literal,) = rig.records(path, "--config", ROOT / "docs" / "examples" / "papers-chain.toml")
    (ours,) = rig.records(path, "--model", fusion, "--survey", "ours")

    ((sharp, blurred),) = literal["tiles"]["brisque"]
    assert sharp < 45 <= blurred
    assert (literal["tiles"]["rows"], ours["tiles"]["rows"]) == (["#?"], ["##"])


def test_nothing_is_found_under_the_ignore_mask_and_tiny_pictures_do_no_harm(rig, fusion, tmp_path):
    grey, hidden = wall(100, True, 672)[0], np.zeros((224, 672), np.uint8)
    hidden[:, 224:448] = hidden[70:160, 448:] = 255
    rig.configure(f"[gate]\nignore_mask = '{save(tmp_path / 'arms.png', hidden)}'")
    (record,) = rig.records(save(tmp_path / "pier.png", grey), "--model", fusion)
    assert record["tiles"]["rows"] == ["#--"]

    rig.configure()
    tiny = [save(tmp_path / f"{side}.png", grey[110 - side // 2 :][:side, :side]) for side in (1, 9, 100)]
    assert "clear" not in [record["verdict"] for record in rig.records(*tiny, "--model", fusion)]


def test_a_blank_picture_is_unjudged_and_not_cracked(rig, fusion, tmp_path):
    blanks = [save(tmp_path / f"{grey}.png", np.full((224, 224), grey, np.uint8)) for grey in (0, 128, 255)]
    assert [record["tiles"]["rows"] for record in rig.records(*blanks, "--model", fusion)] == [["?"]] * 3


def test_sobel_svm_trains_and_finds_the_crack(rig, labelled, photograph, tmp_path):
    calibrate("train", labelled, "--method", "sobel-svm", "--pictures", 20, "--out", tmp_path / "model")
    (record,) = rig.records(photograph, "--model", tmp_path / "model")
    assert record["tiles"]["rows"] == ["##", "..", ".."]
    assert record["crack_share"] == pytest.approx(wall(100, True, 448, 470)[1].mean() / 255, rel=0.4)


def test_vgg16_trains_from_a_local_file(labelled, tmp_path):
    """Its weights are random, to spare a 550 MB download, so it is asked only to rank the tiles."""
    layers = (vgg16_convolution(random_weights, *layer) for layer in VGG16_LAYERS if layer is not POOL)
    lively = {
        name: values * (1.4 if values.ndim > 1 else 0) for layer in layers for name, values in layer.items()
    }
    save_file(lively, tmp_path / "vgg.safetensors")
    options = "--backbone", tmp_path / "vgg.safetensors", "--epochs", 1, "--pictures", 20
    calibrate("train", labelled, "--method", "vgg16", *options, "--out", tmp_path / "model")

    model = Model.load(tmp_path / "model")
    assert model.manifest.origin.startswith(
        "vgg.safetensors on 10 cracked and 10 clean tiles for 1 epoch with"
    )
    scores = TileClassifier(model).scores(wall(50 + seed, seed > 1)[0] for seed in range(4))
    assert scores[:2].max() < scores[2:].min()


def test_the_int8_backbone_keeps_the_float_features(fusion):
    """On concrete, plain rounding leaves a correlation of about 0.3."""
    tiles, parts = [wall(50 + seed, seed % 2)[0] for seed in range(6)], METHODS["resnet50-curvelet"]
    exact = Extractor(parts, resnet50(load_weights("timm/resnet50.a1_in1k")).as_float()).features(tiles)
    rounded = TileClassifier(Model.load(fusion)).extractor.features(tiles)
    assert rounded.shape == (6, 2048 + 156)
    assert (
        np.corrcoef([(each - each.mean(axis=0))[:, :2048].ravel() for each in (exact, rounded)])[0, 1] > 0.75
    )


@pytest.mark.skipif(not METU.is_dir(), reason="needs the METU pictures")
def test_cross_validation_gives_the_papers_tables_and_plots(tmp_path):
    report = calibrate("cross-validate", METU, "--pictures", 42, "--folds", 2, "--out", tmp_path, "--json")
    assert list(report["steps"]) == ["ResNet-50", "Curvelet", "Fused", "Fused + PCA", "Fused + LDA"]
    assert sum(fold[cell] for fold in report["folds"] for cell in ("tp", "fp", "fn", "tn")) == 42 - 2
    assert report["accuracy"] == (report["tp"] + report["tn"]) / 40 > 0.9
    assert f"{report['specificity']:.2%}" in (tmp_path / "tables.md").read_text("utf-8").splitlines()[-1]
    assert all(cv2.imread(str(tmp_path / name)).std() > 10 for name in ("confusion.png", "roc.png"))


def test_a_large_picture_gives_the_tile_with_the_crack_and_a_mask_gives_one_of_each(tmp_path):
    for seed in range(10):
        grey, mask = (picture[::-1] for picture in wall(seed, True, 230, 672))
        for kind, picture in {"crack": grey, "images": grey, "masks": mask}.items():
            save(tmp_path / kind / f"{seed}.png", picture)
    tiles = read_tiles(list_examples([tmp_path]))
    assert tiles.cracked.sum() == 20
    assert ((tiles.values < 80).mean(axis=(1, 2)) > 0.01).tolist() == tiles.cracked.tolist()


def test_a_long_step_shows_its_progress_in_a_pipe(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LINE_INTERVAL_S", -1)
    with progress.StderrProgress() as bars:
        list(bars.track(range(4), description="Features"))
    assert "Features: 25%\nFeatures: 50%" in capsys.readouterr().err


def one_class(folder):
    shutil.rmtree(folder / "clean")


def too_few(folder):
    for path in sorted((folder / "crack").iterdir())[3:]:
        path.unlink()


def unreadable(folder):
    (folder / "clean" / "empty.jpg").touch()
    (folder / "crack" / "cut.png").write_bytes((folder / "crack" / "wall1.png").read_bytes()[:900])


@pytest.mark.parametrize("command", ["train", "cross-validate"])
@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (one_class, ["12 cracked and 0 clean"]),
        (too_few, ["3 cracked and 12 clean", "at least 10"]),
        (unreadable, ["empty.jpg: the file is empty", "cut.png: the picture is truncated"]),
    ],
)
def test_a_bad_folder_is_refused_before_the_backbone_is_looked_for(labelled, tmp_path, command, spoil, said):
    spoil(folder := shutil.copytree(labelled, tmp_path / "site"))
    options = "--method", "sobel-svm", "--backbone", "absent.safetensors", "--out", tmp_path / "out"
    output = calibrate(command, folder, *options, status=1)
    assert all(words in output for words in said), output
    assert not (tmp_path / "out").exists()


def test_folds_that_would_part_a_photograph_are_refused(labelled, tmp_path):
    for path in labelled.rglob("*.png"):
        save(tmp_path / path.parent.name / f"deck_{path.name}", cv2.imread(str(path)))
    assert "--by-picture" in calibrate("cross-validate", tmp_path, "--out", tmp_path / "out", status=1)


def test_a_wrong_backbone_or_option_is_named(labelled, tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(b"\xff" * 64)
    save_file({"bn1.weight": np.ones(32, np.float32)}, tmp_path / "other.safetensors")
    train = "train", labelled, "--out", tmp_path / "model", "--method"
    for method, name, said in [
        ("sobel-svm", "absent", "no such file"),
        ("sobel-svm", "cut", "not a whole safetensors file"),
        ("sobel-svm", "other", "bn1.weight is (32,), not (64,)"),
        ("vgg16", "other", "features.0.weight"),
    ]:
        assert said in calibrate(*train, method, "--backbone", tmp_path / f"{name}.safetensors", status=1)
    for method, option in [("vgg16", "--steps"), ("sobel-svm", "--epochs"), ("resnet-mask", "--pictures")]:
        assert f"{option} does not apply" in calibrate(*train, method, option, 30, status=2)


def test_the_resnets_explanations_point_to_the_crack(fusion, tmp_path):
    grey = wall(100, False, 448, 470)[0]
    grey[:, 60:160] = wall(100, True, 448, 470)[0][:, 60:160]  # short enough to be hidden whole
    photograph, out = save(tmp_path / "pier.png", grey), tmp_path / "why.png"
    result = calibrate("explain", photograph, "--model", fusion, "--samples", 100, "--out", out, "--json")
    assert result["tile"] == [0, 0]
    for check in (result["grad_cam"], result["lime"]):
        assert check["score_hidden"] < 0.5 < check["score_random_hidden"]
