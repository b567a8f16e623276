"""On drawn walls only: these say nothing of how well real cracks show in temperatures."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import cv2
import jsonschema
import numpy as np
import pytest

from edge.mqtt.thinning import fit
from edge.records.result import ThermalLineShape, ThermalShape, to_json
from edge.vision.thermal.alignment import align_by_edges
from edge.vision.thermal.contrast import contrast_c
from edge.vision.thermal.lines import find_lines
from tests.broker import until
from tests.thermal.drawing import PLACEMENT, Camera, crack, photograph, temperatures

DOCS = Path(__file__).parents[2] / "docs"
SEEN, HIDDEN = crack(1, 220), crack(2, 500, 200)
BOX_PX = np.array(PLACEMENT.box_px((240, 320)))


def saved(rig, data, name="FLIR0001.jpg"):
    (rig.folder / name).write_bytes(data)
    return rig.folder / name


def lines_in(field):
    return find_lines(field.astype(np.float32), PLACEMENT, np.zeros(field.shape, np.uint8))


def test_a_crack_gets_its_contrast_and_a_hidden_line_is_reported_as_thermal_only(rig):
    field = temperatures((SEEN, 1.5), (HIDDEN, -0.8), parallax_px=(12, -25))
    path = saved(rig, Camera().shoot(field, photograph(SEEN)))

    [record] = rig.records(path, "--save", rig.folder / "out")

    thermal, longest = record["thermal"], max(record["cracks"], key=lambda found: found["length_px"])
    [finding] = thermal["findings"]
    assert (thermal["min_c"], thermal["max_c"]) == pytest.approx((field.min(), field.max()), abs=0.02)
    assert thermal["box_px"] == pytest.approx(BOX_PX + np.tile((12, -25), 2), abs=1.5)
    assert (record["verdict"], thermal["status"], thermal["alignment"]) == ("cracked", "judged", "edges")
    assert longest["thermal_contrast_c"] == pytest.approx(1.5, abs=0.2)
    assert finding["contrast_c"] == pytest.approx(-0.8, abs=0.15)
    points_px = np.concatenate(finding["paths_px"])
    assert np.linalg.norm(points_px[:, None] - HIDDEN.path_px, axis=2).min(axis=1).max() < 5
    jsonschema.validate(record, json.loads((DOCS / "schemas/map.json").read_text()))

    with closing(sqlite3.connect(rig.data / "log.db")) as log:
        query = """SELECT min_c, max_c, thermal_status, thermal_finding_count, max(thermal_contrast_c)
                   FROM frames JOIN cracks ON frames.id = frame_id"""
        logged = log.execute(query).fetchone()
    assert logged[:4] == (thermal["min_c"], thermal["max_c"], "judged", 1)
    assert logged[4] == pytest.approx(1.5, abs=0.2)
    assert (rig.data / record["picture"]).read_bytes() == path.read_bytes()

    visible, warmth = np.hsplit(cv2.imread(record["saved"]["overlay"], cv2.IMREAD_GRAYSCALE)[:480], 2)
    x_px, y_px = np.rint(SEEN.path_px).astype(int).T
    assert np.median(visible[y_px, x_px]) < 100 < 200 < np.median(warmth[y_px, x_px])
    printed = rig.run(path).stdout
    assert "1 thermal-only finding" in printed
    assert "°C against its sides" in printed


def test_a_thermal_only_line_is_no_crack_but_keeps_its_tiles_from_being_clear(rig):
    plain = saved(rig, Camera().shoot(temperatures(mottle_c=0.4), photograph()), "a.jpg")
    lined = saved(rig, Camera().shoot(temperatures((HIDDEN, 1)), photograph()), "b.jpg")
    first, second = rig.records(plain, lined)
    assert (first["verdict"], first["thermal"]["status"], first["thermal"]["findings"]) == (
        "clear",
        "judged",
        [],
    )
    assert (second["verdict"], second["cracks"], second["alerts"]) == ("incomplete", [], [])
    assert second["tiles"]["rows"] == ["..?", "..?", "..."]
    assert second["tiles"]["unjudged"] == {"thermal_only": 2}


@pytest.mark.parametrize(("mottle_c", "noise_c"), [(0, 0), (0.05, 0.04), (0.05, 0.4)])
def test_too_little_contrast_is_said_and_the_photograph_is_still_judged(rig, mottle_c, noise_c):
    path = saved(rig, Camera().shoot(temperatures(mottle_c=mottle_c, noise_c=noise_c), photograph(SEEN)))
    [record] = rig.records(path, "--save", rig.folder / "out")
    assert (record["verdict"], record["thermal"]["status"]) == ("cracked", "low_contrast")
    assert record["thermal"]["noise_c"] == pytest.approx(noise_c, rel=0.15)
    assert "too little contrast to judge" in rig.run(path).stdout


def test_temperatures_without_a_photograph_are_never_clear_and_can_be_thinned(rig):
    [record] = rig.records(saved(rig, Camera().shoot(temperatures((SEEN, 1)))), "--mm-per-px", 1)
    assert (record["verdict"], record["coverage"], record["cracks"]) == ("incomplete", 0, [])
    assert list(record["tiles"]["unjudged"]) == ["no_photograph"]
    assert record["finest_crack_mm"] is None
    assert len(record["thermal"]["findings"]) == 1
    thinned = json.loads(fit(record, len(to_json(record)) - 100))["thermal"]
    assert (thinned["findings"], thinned["finding_count"]) == ([], 1)


def test_no_contrast_is_given_if_the_file_does_not_say_where_its_temperatures_lie(rig):
    records = Camera().records(temperatures((SEEN, 1)), photograph(SEEN))
    del records[0x2A]
    [record] = rig.records(saved(rig, Camera().save(records)), "--save", rig.folder / "out")
    assert record["thermal"]["status"] == "unaligned"
    assert {found["thermal_contrast_c"] for found in record["cracks"]} == {None}


def test_the_thermal_lens_gives_the_photograph_no_scale(rig):
    [record] = rig.records(saved(rig, Camera().shoot(temperatures(), photograph())), "--distance-mm", 1000)
    assert record["mm_per_px"] is None


def test_the_e8_camera_takes_each_new_radiometric_picture(rig):
    (rig.folder / "card/DCIM/100_FLIR").mkdir(parents=True)
    saved(rig, cv2.imencode(".jpg", photograph(SEEN))[1].tobytes(), "card/DCIM/100_FLIR/A-screen.jpg")
    saved(rig, Camera().shoot(temperatures(), photograph()), "card/DCIM/100_FLIR/FLIR0001.jpg")
    rig.start("--camera", "e8", "--camera-path", rig.folder / "card")
    until(lambda: rig.printed, 60)
    saved(rig, Camera().shoot(temperatures((SEEN, 1)), photograph(SEEN)), "card/DCIM/100_FLIR/FLIR0002.jpg")
    until(lambda: len(rig.printed) == 2, 60)
    assert [(record["verdict"], "thermal" in record) for record in rig.printed] == [
        ("clear", True),
        ("cracked", True),
    ]
    assert "A-screen.jpg: not a radiometric JPEG" in rig.said


@pytest.mark.parametrize("seed", range(100, 110))
def test_parallax_is_undone_but_an_unrelated_line_is_not_pulled_onto_a_crack(seed):
    drawn, parallax_px = crack(seed, 300), np.random.default_rng(seed).uniform(-35, 35, 2)
    wall = photograph(drawn, seed=seed)
    same = temperatures((drawn, -1), seed=seed, parallax_px=parallax_px).astype(np.float32)
    other = temperatures((crack(seed + 50, 350), -1), seed=seed).astype(np.float32)
    found = align_by_edges(wall, same, PLACEMENT)
    assert found.box_px(same.shape) == pytest.approx(BOX_PX + np.tile(parallax_px, 2), abs=1.5)
    assert align_by_edges(wall, other, PLACEMENT) is None


@pytest.mark.parametrize("seed", range(100, 110))
def test_lines_are_found_and_mottle_edges_and_spots_are_not(seed):
    drawn, drawn_c = crack(seed, 200), (0.6, -0.6, 5, -5)[seed % 4]
    [line] = lines_in(temperatures((drawn, drawn_c), seed=seed))
    assert line.contrast_c == pytest.approx(drawn_c, rel=0.2)
    assert line.length_px == pytest.approx(drawn.length_px, rel=0.25)

    assert lines_in(temperatures(seed=seed, mottle_c=1)) == []
    field = temperatures(seed=seed)
    field[:, 250:] += 4
    cv2.circle(field, (100, 100), 2 + seed % 10 * 3, (30,), cv2.FILLED)
    assert lines_in(field) == []


def test_a_crack_along_an_edge_has_no_contrast_and_one_outside_the_field_has_none_known():
    field = np.tile(np.where(np.arange(80) < 40, 15, 20).astype(np.float32), (60, 1))
    assert contrast_c(field, [np.array([(40, 5), (40, 55)])]) == 0
    assert contrast_c(field, [np.array([(90, 5), (90, 55)])]) is None


def test_every_thermal_key_is_documented():
    text = (DOCS / "thermal.md").read_text(encoding="utf-8")
    assert [
        key for key in [*ThermalShape.model_fields, *ThermalLineShape.model_fields] if f"`{key}`" not in text
    ] == []
