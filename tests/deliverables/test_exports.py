import csv
import io
import json
from collections import defaultdict

import numpy as np
import openpyxl
import pyogrio.raw
import pytest
import shapely
from ezdxf import recover
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO

from edge.cli.survey.export import FORMATS
from edge.records.scale import Scale
from edge.store.log import Log
from edge.survey.exports import WRITERS, dxf
from edge.survey.exports.lines import ribbon, simplified
from edge.survey.reviewing import add_drawn
from tests.deliverables.surveys import photo, review
from tests.scripted import edge_survey, log_frames

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # within pycocotools


def export(data, kind, *flags):
    out = data.parent / f"out.{kind}"
    result = edge_survey("export", "--data", data, "--format", kind, "--out", out, *flags)
    assert result.exit_code == 0, result.output
    return out


def csv_rows(file, **options):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, **options))


def gdal_features(file):
    meta, _, shapes, columns = pyogrio.raw.read(file)
    rows = zip(shapely.from_wkb(shapes), *columns, strict=True)
    return [dict(zip(["shape", *meta["fields"]], row, strict=True)) for row in rows]


def gdal_layers(file):
    layers = defaultdict(list)
    for feature in gdal_features(file):
        layers[feature["Layer"]].append(feature)
    return layers


def test_csv_holds_each_standing_crack_with_the_sizes_of_its_record(data, bridge):
    review(data, bridge[1], "state", "rejected")
    review(data, bridge[2], "note", 'Seal it, "soon"\nthen look again')
    file = export(data, "csv")
    assert file.read_bytes().startswith(b"\xef\xbb\xbfsurvey,number,")
    wide, noted, unscaled = csv_rows(file)
    assert (wide["number"], wide["element"], wide["severity"]) == ("F1-1", "Pier 10", "CS3")
    for key in ("max_width_mm", "width_mm", "length_mm", "max_width_uncertainty_mm"):
        assert float(wide[key]) == bridge[0]["cracks"][0][key]
    assert (noted["number"], noted["note"]) == ("F3-1", 'Seal it, "soon"\nthen look again')
    assert (unscaled["max_width_mm"], unscaled["severity"]) == ("", "")
    assert float(unscaled["max_width_px"]) == pytest.approx(6, abs=1)


def test_frames_csv_says_what_was_not_judged_and_follows_reviews(data, bridge):
    review(data, bridge[1], "state", "rejected")
    rows = csv_rows(export(data, "frames-csv"))
    assert [row["verdict"] for row in rows] == [
        "cracked",
        "clear",
        "cracked",
        "clear",
        "incomplete",
        "cracked",
    ]
    assert [row["crack_count"] for row in rows] == list("101001")
    assert (rows[4]["not_judged_because"], rows[0]["latitude"]) == ("dark", "52.2")


def test_decimal_commas_leave_names_alone(data, bridge):
    row = csv_rows(export(data, "csv", "--decimal-comma"), delimiter=";")[0]
    assert (row["latitude"], row["source"]) == ("52,2", "bridge/Pier 10/a.png")


@pytest.mark.parametrize(
    ("name", "in_csv"),
    [
        *((name, f"'{name}") for name in ("=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "'quoted'")),
        *((name, f"'{name}") for name in ("3-4", "007", "1.10", "1e5", "Mar 1", "2027-01-02", "TRUE")),
        ("a;=1+1", "a;'=1+1"),
        *((name, name) for name in ("Pier 2", "E5", "Brücke 北", 'a,"b"', "http://example.org")),
    ],
)
def test_names_stay_text_in_a_spreadsheet(data, name, in_csv):
    [record] = log_frames(data, [photo(1, name, 6)], survey=name)
    review(data, record, "note", name)
    [crack], [frame] = csv_rows(export(data, "csv")), csv_rows(export(data, "frames-csv"))
    assert {crack["survey"], crack["source"], crack["note"], frame["survey"], frame["source"]} == {in_csv}
    for sheet in openpyxl.load_workbook(export(data, "xlsx")):
        assert (sheet["A2"].value, sheet["A2"].data_type, sheet["A2"].hyperlink) == (name, "s", None)


def test_the_workbook_has_numbers_as_numbers(data, bridge):
    book = openpyxl.load_workbook(export(data, "xlsx"))
    header, *rows = book["cracks"].values
    widths = [record["cracks"][0]["max_width_mm"] for record in bridge if record["cracks"]]
    assert [row[header.index("max_width_mm")] for row in rows] == widths
    assert book["frames"].max_row == 1 + len(bridge)


def test_geojson_is_longitude_first_and_says_whose_position_it_gives(data, bridge):
    features = gdal_features(export(data, "geojson"))
    assert [feature["number"] for feature in features] == ["F1-1", "F2-1", "F3-1", "F6-1"]
    assert (features[0]["shape"], features[0]["position_of"]) == (shapely.Point(0.12, 52.2), "camera")
    assert (features[2]["shape"], features[2]["position_of"]) == (None, None)
    assert len(gdal_features(export(data, "frames-geojson"))) == len(bridge)


def test_dxf_is_in_millimetres_with_a_layer_per_severity(data, bridge):
    file = export(data, "dxf")
    document, auditor = recover.readfile(file)
    assert (document.header["$INSUNITS"], auditor.errors, auditor.fixes) == (4, [], [])
    layers = gdal_layers(file)
    assert (len(layers["CRACK_CS3"]), len(layers["CRACK_CS2"])) == (1, 2)
    [wide] = layers["CRACK_CS3"]
    assert wide["shape"].length == pytest.approx(bridge[0]["cracks"][0]["length_mm"], rel=0.02)
    panels = [shapely.envelope(feature["shape"]) for feature in layers["OUTLINES"]]
    assert shapely.union_all(panels).area == pytest.approx(3 * 22.4**2)  # so none overlap
    [(left, _, _, top)] = [panel.bounds for panel in panels if panel.contains(wide["shape"])]
    assert (wide["shape"].bounds[0] - left, top - wide["shape"].centroid.y) == pytest.approx(
        (2, 10.8), abs=0.15
    )
    assert sorted(feature["Text"].split()[0] for feature in layers["LABELS"]) == ["F1-1", "F2-1", "F3-1"]


def test_dxf_undoes_a_slant(data):
    slanted = Scale("marker", 0.1, homography=(0.2, 0, 0, 0, 0.1, 0, 0.001, 0, 1))
    log_frames(data, [photo(1, "a.png", 6, slanted)])
    [line] = gdal_layers(export(data, "dxf"))["CRACK_CS2"]
    ends_mm = slanted.to_mm([(20, 102.5), (169, 102.5)])
    assert line["shape"].length == pytest.approx(np.linalg.norm(ends_mm[1] - ends_mm[0]), rel=0.03)


def test_dxf_takes_any_name(data):
    tables = {"table": "ours", "tables": {"ours": {"grades": ["ok", "fix/seal?"], "limits_mm": [0.1]}}}
    log_frames(data, [photo(1, "a\n0\nEOF %%c.png", 6)], survey="Brücke", severity=tables)
    file = export(data, "dxf")
    titles = [text.plain_text() for text in recover.readfile(file)[0].query("TEXT[layer=='TITLES']")]
    assert titles == ["Brücke", "frame 1: a 0 EOF % %c.png"]
    assert len(gdal_layers(file)["CRACK_fix_seal_"]) == 1


def test_dxf_colours_the_worst_grade_of_a_users_own_table_like_any_worst(data, tmp_path):
    ours = {"grades": ["leave", "seal"], "limits_mm": [0.25]}
    log_frames(data, [photo(1, "a.png", 6)], severity={"table": "ours", "tables": {"ours": ours}})
    log_frames(data, [photo(2, "b.png", 16)])
    config = tmp_path / "config.toml"
    config.write_text('[severity]\ntables.ours = { grades = ["leave", "seal"], limits_mm = [0.25] }')
    layers = recover.readfile(export(data, "dxf", "--config", config))[0].layers
    assert layers.get("CRACK_seal").color == layers.get("CRACK_CS3").color


def test_dxf_refuses_what_it_cannot_draw(data, bridge, monkeypatch):
    out = data.parent / "out.dxf"
    flags = "export", "--data", data, "--format", "dxf", "--out", out
    assert "no crack has a scale" in edge_survey(*flags, "--element", "Deck").stderr
    monkeypatch.setattr(dxf, "MAX_CRACKS", 3)
    assert "3 cracks at most" in edge_survey(*flags).stderr
    assert list(data.parent.iterdir()) == [data]
    assert edge_survey(*flags, "--element", "Pier 10").exit_code == 0


def test_coco_masks_cover_the_cracks(data, bridge):
    review(data, bridge[1], "state", "rejected")
    coco = COCO(export(data, "coco"))
    assert [(data / image["file_name"]).is_file() for image in coco.imgs.values()] == [True] * 6
    assert [note["attributes"]["number"] for note in coco.anns.values()] == ["F1-1", "F3-1", "F6-1"]
    for annotation, width_px in zip(coco.anns.values(), (16, 8, 6), strict=True):
        mask, drawn = coco.annToMask(annotation) > 0, np.zeros((224, 224), bool)
        drawn[100 : 100 + width_px, 20:170] = True
        assert (mask & drawn).sum() / (mask | drawn).sum() > 0.93
        assert annotation["area"] == pytest.approx(mask.sum(), rel=0.1)
        assert annotation["bbox"] == pytest.approx([20, 100, 150, width_px], abs=2.5)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(40, 300), st.floats(0.5, 2 * np.pi), st.floats(2, 15))
def test_a_curved_cracks_outline_is_its_band_and_a_ring_stays_hollow(radius_px, turn, width_px):
    angles = np.linspace(0, turn, int(radius_px * turn / 2))
    path = radius_px * np.column_stack([np.cos(angles), np.sin(angles)])
    outline = shapely.make_valid(shapely.Polygon(ribbon(path, [width_px] * len(path), 2)))
    band = shapely.LineString(path).buffer(width_px / 2, cap_style="flat")
    assert outline.intersection(band).area / outline.union(band).area > 0.85
    assert simplified(path, 0.5)[[0, -1]] == pytest.approx(path[[0, -1]], abs=1e-3)


def test_a_merged_crack_is_one_row_one_line_and_a_mask_in_each_picture(data, wall):
    [row] = csv_rows(export(data, "csv"))
    assert (row["number"], row["sighting_count"], row["surface"]) == ("C1", "3", "1")
    lines = gdal_layers(export(data, "dxf"))["CRACK_CS2"]
    assert sum(line["shape"].length for line in lines) == pytest.approx(60, abs=2)
    notes = json.loads(export(data, "coco").read_text())["annotations"]
    assert [(note["image_id"], note["attributes"]["number"]) for note in notes] == [
        (n, "C1") for n in (1, 2, 3)
    ]


def test_a_crack_drawn_since_the_merge_is_in_every_format(data, wall):
    with Log(data) as log:
        log.write(add_drawn, wall[0]["frame"], wall[1]["cracks"][0])
    assert sorted(row["review"] for row in csv_rows(export(data, "csv"))) == ["drawn", "unreviewed"]
    labels = gdal_layers(export(data, "dxf"))["LABELS"]
    assert sorted(label["Text"].split()[0] for label in labels) == ["C1", "F1-2"]
    assert len(COCO(export(data, "coco")).anns) == 4


def test_without_a_name_every_survey_is_exported(data, bridge):
    log_frames(data, [photo(9, "x.png", 6, simulated=True)], survey="tunnel")
    assert [(row["survey"], row["simulated"]) for row in csv_rows(export(data, "csv"))][-2:] == [
        ("bridge", "0"),
        ("tunnel", "1"),
    ]
    assert len(csv_rows(export(data, "csv", "--survey", "tunnel"))) == 1


def test_a_survey_without_cracks_gives_valid_files(data):
    log_frames(data, [photo(1, "a.png")])
    assert set(FORMATS) == set(WRITERS)
    files = {kind: export(data, kind) for kind in FORMATS}
    assert len(list(csv.reader(io.StringIO(files["csv"].read_text("utf-8"))))) == 1
    assert json.loads(files["geojson"].read_text())["features"] == []
    assert len(recover.readfile(files["dxf"])[0].modelspace()) == 0
    assert (len(COCO(files["coco"]).imgs), COCO(files["coco"]).anns) == (1, {})


@pytest.mark.parametrize("command", [("export", "--format", "csv"), ("report",)])
def test_wrong_input_is_named_and_changes_no_file(data, bridge, command):
    def contents():
        return {file: file.is_file() and file.read_bytes() for file in data.parent.rglob("*")}

    old, new = data.parent / "old.html", data.parent / "new" / "out.html"
    old.write_text("last week's")
    before = contents()
    for flags, status, message in [
        (("--data", data, "--survey", "brige", "--out", new), 1, "'bridge'"),
        (("--data", data, "--survey", "brige", "--out", old), 1, "'bridge'"),
        (("--data", data.parent / "nowhere", "--out", new), 1, "no log.db"),
        (("--data", data, "--out", old / "out.html"), 1, "cannot be written"),
        (("--data", data, "--out", data / "log.db"), 2, "log.db"),
        (("--data", data, "--out", data / "pictures" / "out.html"), 2, "part of a log"),
    ]:
        result = edge_survey(*command, *flags)
        assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
    assert contents() == before


def test_an_unknown_element_lists_those_there_are(data, bridge):
    result = edge_survey(
        "export", "--data", data, "--format", "csv", "--out", data / "x", "--element", "Pier"
    )
    assert (result.exit_code, "'Deck', 'Pier 2 north', 'Pier 10'" in result.stderr) == (1, True)
