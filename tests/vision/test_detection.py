"""The shipped model, on drawn scenes."""

import json
import shutil

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from edge.config.gate import GateSettings
from edge.errors import UsageError
from edge.records.frame import Frame
from edge.synthetic.cracks import DrawnCrack, grow_crack, paint_crack
from edge.synthetic.scene import draw_scene
from edge.vision.inspector import Inspector
from edge.vision.model_folder import SHIPPED_MODEL, Model


@pytest.fixture(scope="module")
def inspect():
    inspector = Inspector(None, GateSettings())
    return lambda grey: inspector.inspect(Frame(grey, b"", ".png", "drawn"))


def concrete(seed=0, width_px=900, height_px=700):
    return draw_scene(seed, width_px, height_px, crack_count=0).grey


def across(width_px, seed=1, span_px=800):
    return grow_crack(np.random.default_rng(seed), np.array([50, 350], np.float32), 0, span_px, width_px)


def share_found(truth, findings, within_px):
    y, x = np.nonzero(findings.mask)
    return (KDTree(np.column_stack([x, y])).query(truth.path_px)[0] <= within_px).mean()


def test_each_crack_of_a_scene_is_one_entry_across_tiles_and_blocks(inspect):
    scene = draw_scene(3, 3000, 2900)
    findings = inspect(scene.grey)
    assert len(findings.cracks) == 3
    drawn_px = sum(crack.length_px for crack in scene.cracks)
    assert sum(crack.length_px for crack in findings.cracks) == pytest.approx(drawn_px, rel=0.07)
    assert all(share_found(crack, findings, 3) > 0.95 for crack in scene.cracks)


@pytest.mark.parametrize("width_px", [1, 3, 10, 40, 100])
def test_cracks_from_1_to_100_pixels_wide_are_found(inspect, width_px):
    crack = across(width_px)
    assert share_found(crack, inspect(paint_crack(concrete(), crack)), 3) > 0.85


@pytest.mark.parametrize(("width_px", "least_overlap"), [(10, 0.94), (20, 0.95), (40, 0.94), (100, 0.9)])
def test_the_mask_follows_the_edges_of_the_crack(inspect, width_px, least_overlap):
    crack = across(width_px)
    plain, cracked = concrete(), paint_crack(concrete(), crack)
    darkened = plain.astype(int) - cracked
    drawn = darkened > np.median(darkened[darkened > 0]) / 2
    mask = inspect(cracked).mask > 0
    assert (mask & drawn).sum() / (mask | drawn).sum() > least_overlap


def test_a_light_filled_crack_is_found(inspect):
    crack = across(5)
    grey = 255 - paint_crack(concrete(), crack)
    assert share_found(crack, inspect(grey), 3) > 0.85


def test_a_crack_hidden_for_a_stretch_stays_one_entry(inspect):
    crack = across(4)
    pieces = [DrawnCrack(crack.path_px[part], crack.widths_px[part]) for part in np.s_[:150, 166:]]
    assert len(inspect(paint_crack(concrete(), *pieces)).cracks) == 1


def cable(grey):
    """Round, so it shines and casts a shadow."""
    sag = np.array([(x, 430 - (x - 500) ** 2 / 800) for x in range(0, 904, 3)])
    for drop_px, level, width_px in (9, 110, 9), (0, 30, 9), (-2, 90, 2):
        cv2.polylines(grey, [np.int32(16 * (sag + np.array([0, drop_px])))], False, level, width_px, shift=4)
    return grey


CLUTTER = {
    "joint": lambda grey: cv2.line(grey, (120, 0), (135, 700), 60, 6, cv2.LINE_AA),
    "formwork line": lambda grey: cv2.line(grey, (0, 90), (900, 80), 90, 2, cv2.LINE_AA),
    "cable": cable,
    "text": lambda grey: cv2.putText(grey, "Pier 4 N", (250, 600), 0, 2.5, 40, 5, cv2.LINE_AA),
    "shadow": lambda grey: np.hstack([grey[:, :760], grey[:, 760:] // 2]),
}


@pytest.mark.parametrize("kind", CLUTTER)
def test_clutter_is_not_a_crack(inspect, kind):
    assert inspect(cv2.GaussianBlur(CLUTTER[kind](concrete()), (0, 0), 0.7)).cracks == ()


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (700, 5), (33, 65), (227, 227), (450, 2790)])
def test_any_size_of_sound_concrete_has_no_crack(inspect, shape):
    findings = inspect(concrete(2, *shape[::-1]))
    assert findings.mask.shape == shape
    assert findings.cracks == ()
    assert not findings.tiles.cracked.any()


def test_a_crack_that_leaves_the_picture_is_marked_up_to_its_edge(inspect):
    findings = inspect(paint_crack(concrete(0, 453, 699), across(6)))
    assert findings.mask[:, -1].any()
    assert findings.tiles.cracked[:, -1].any()


def test_a_damaged_or_newer_model_folder_is_refused_by_name(tmp_path):
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest | {"threshold": 0.9}))
    assert Model.load(folder).id != Model.load(None).id
    (folder / "head.ubj").write_bytes(b"cut short")
    with pytest.raises(UsageError, match="damaged"):
        Model.load(folder)
    (folder / "model.json").write_text(json.dumps(manifest | {"format": 2}))
    with pytest.raises(UsageError, match="format"):
        Model.load(folder)
    with pytest.raises(UsageError, match="not a model folder"):
        Model.load(tmp_path)


def test_a_model_that_lacks_a_network_is_refused_by_its_name(tmp_path):
    files = {name: content for name, content in Model.load(None).files.items() if name != "verifier.onnx"}
    Model.of("resnet-mask", files, 0.5, "incomplete").save(tmp_path)
    with pytest.raises(UsageError, match=r"verifier\.onnx"):
        Inspector(tmp_path, GateSettings())
