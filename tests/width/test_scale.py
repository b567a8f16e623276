import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from calibration.cli import main
from edge.config.optics import OpticsSettings
from edge.config.scale import ScaleSettings
from edge.errors import UsageError
from edge.optics import scale_record
from edge.records.frame import Exif, Frame
from edge.records.scale import Scale
from edge.scaling import ScaleFinder
from edge.vision.width import measure_cracks
from tests.width.drawing import line, trace

# 24 mm on a sensor 36 mm wide: at 3 m it sees 4.5 m.
FULL_FRAME = Exif(focal_mm=24, focal_35mm=24, sensor_px_per_mm=6000 / 36, recorded_size_px=(6000, 4000))


def frame(size_px=(6000, 4000), source="site/a.jpg", **known):
    return Frame(np.broadcast_to(np.uint8(128), size_px[::-1]), b"", ".jpg", source, **known)


def finder(rig=None, **settings):
    return ScaleFinder(ScaleSettings(**settings), OpticsSettings(**rig or {}))


def test_the_rig_at_350_mm():
    scale = finder({"distance_mm": 350}).with_scale(frame((5472, 3648))).scale
    assert (scale.source, scale.mm_per_px, scale.outside_working_range) == ("distance", 0.105, False)


def test_the_rigs_rangefinder_beats_its_stand_off_and_can_leave_the_range():
    scale = finder({"distance_mm": 350}).with_scale(frame((5472, 3648), range_mm=500)).scale
    assert (scale.mm_per_px, scale.outside_working_range) == (0.15, True)


def test_the_rigs_settings_never_apply_to_a_photograph():
    assert finder(distance_mm=350).with_scale(frame((5472, 3648), exif=Exif())).scale is None
    assert finder({"distance_mm": 350}).with_scale(frame(exif=FULL_FRAME)).scale is None
    declared = finder(distance_mm=350, photographs_from_rig=True)
    assert declared.with_scale(frame((5472, 3648), exif=Exif())).scale.mm_per_px == 0.105
    assert declared.with_scale(frame(exif=FULL_FRAME)).scale.mm_per_px == 0.0875


@pytest.mark.parametrize(
    ("size_px", "changes", "field_mm"),
    [
        ((6000, 4000), {}, 4500),
        ((4000, 6000), {}, 4500),
        ((1500, 1000), {}, 4500),
        ((1500, 1000), {"recorded_size_px": (1500, 1000)}, 4500),  # the editor rewrote the size
        ((1500, 1000), {"focal_35mm": None}, 4500),
        ((1500, 1000), {"sensor_px_per_mm": None, "recorded_size_px": None}, 4500),
        ((6000, 4000), {"focal_35mm": None, "recorded_size_px": None}, 4500),
        ((6000, 4000), {"digital_zoom": 2}, 2250),
        ((6000, 4000), {"digital_zoom": 2, "focal_35mm": 48}, 2250),  # the equivalent includes the zoom
        (
            (6000, 4000),
            {"digital_zoom": 2, "focal_35mm": 48, "sensor_px_per_mm": None, "make": "Apple"},
            2250,
        ),
        ((3000, 2000), {"calibrated_focal_px": 4100}, 4390),
    ],
)
def test_exif_allows_for_turning_resizing_and_zoom(size_px, changes, field_mm):
    scale = finder().with_scale(frame(size_px, exif=replace(FULL_FRAME, **changes), range_mm=3000)).scale
    assert scale.mm_per_px * max(size_px) == pytest.approx(field_mm, rel=0.002)


@pytest.mark.parametrize(
    ("photograph", "cause"),
    [
        (frame((4000, 3000), exif=FULL_FRAME), "cropped"),
        (frame((500, 500), exif=Exif()), "does not give its focal length"),
        (frame((3000, 2000), exif=replace(FULL_FRAME, cropped=True)), "cropped"),
        (frame((3000, 1200), exif=replace(FULL_FRAME, recorded_size_px=(3000, 1200))), "cropped"),
        (frame((1500, 1000), exif=Exif(focal_mm=24, sensor_px_per_mm=6000 / 36)), "EXIF does not give"),
        (frame(exif=Exif(focal_mm=24)), "EXIF does not give"),
        (frame(exif=replace(FULL_FRAME, focal_mm=400)), "300 mm is inside the focal length"),
        (frame((1920, 1080)), "1920×1080"),
    ],
)
def test_no_scale_comes_with_its_cause_in_one_line(photograph, cause):
    scales = finder(distance_mm=300)
    assert scales.with_scale(photograph).scale is None
    (hint,) = scales.hint(photograph).splitlines()
    assert cause in hint
    assert "--mm-per-px" in hint


def test_a_zoom_that_may_be_counted_twice_shows_in_the_uncertainty():
    scale = finder(distance_mm=3000).with_scale(frame(exif=Exif(focal_35mm=24, digital_zoom=2))).scale
    assert scale.mm_per_px == 0.375
    assert scale.uncertainty >= 1


def test_unknown_tilt_counts_for_more_off_centre():
    scale = finder({"distance_mm": 300}).with_scale(frame((5472, 3648))).scale
    centre, edge = scale.uncertainty_at([(2736, 1824), (5400, 1824)])
    assert 0.05 < centre < 0.08 < 0.3 < edge


@pytest.mark.parametrize(
    "text",
    [
        "photo,distance_mm\na.jpg,2000\nsite,3000\nother/a.jpg,4000\n",
        "photo,distance_mm\na.jpg,2000 mm\nsite,3\u00a0000\nother/a.jpg,4 000mm\n",
        "\ufeffPier 4\n\nFile;Distance (m);Note\r\nA.JPG;2,0;x\r\n;;\r\nsite/;3\r\nother\\a.jpg;4\r\n",
    ],
)
def test_distances_by_photograph_or_folder(tmp_path, text):
    (tmp_path / "d.csv").write_bytes(text.encode())
    scales = finder(distances=tmp_path / "d.csv", distance_mm=1000)
    sources = "site/a.jpg", "site/deep/b.jpg", "other/a.jpg", "other/b.jpg"
    found = [scales.with_scale(frame(source=source, exif=FULL_FRAME)).scale.distance_mm for source in sources]
    assert found == [2000, 3000, 4000, 1000]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("photo,distance_mm\na.jpg,-5", "line 2: distance_mm is '-5'"),
        ("photo,distance_mm\na.jpg,nan", "line 2: distance_mm is 'nan'"),
        ("photo;distance_mm\na.jpg;1,200", "thousands or decimals"),
        ("photo;distance_mm\na.jpg;1.200", "thousands or decimals"),
        ("photo,distance_m\na.jpg,800 mm", "distance_m is '800 mm'"),
        ("photo,distance_mm\na.jpg,2 m", "distance_mm is '2 m'"),
        ("photo,distance_m\na.jpg,1,5", "more cells"),
        ("photo,distance_mm\na.jpg,500\nA.jpg,600", "line 3: A.jpg already has another distance"),
        ("photo,distance\na.jpg,5", "no header with the columns photo, distance_mm"),
    ],
)
def test_a_doubtful_csv_is_refused(tmp_path, text, message):
    (tmp_path / "d.csv").write_text(text)
    with pytest.raises(UsageError, match=message):
        finder(distances=tmp_path / "d.csv")


@pytest.mark.parametrize(("tilt_deg", "roll_deg"), [(0, 0), (35, 0), (25, 100)])
def test_the_printed_marker_corrects_an_oblique_view(tmp_path, tilt_deg, roll_deg):
    CliRunner().invoke(
        main, ["marker", "--size-mm", "60", "--out", str(tmp_path / "m.png")], catch_exceptions=False
    )
    sheet = Image.open(tmp_path / "m.png")
    px_per_mm = sheet.info["dpi"][0] / 25.4
    wall = np.array(sheet.convert("L")) // 2 + 40
    wall[900:924, 300:2220] = 20  # 2 mm × 160 mm

    rotation = cv2.Rodrigues(np.radians([tilt_deg, 0, 0]))[0] @ cv2.Rodrigues(np.radians([0, 0, roll_deg]))[0]
    to_mm = np.array([[1, 0, -sheet.width / 2], [0, 1, -sheet.height / 2], [0, 0, px_per_mm]])
    camera = np.array([[1500, 0, 900], [0, 1500, 600], [0, 0, 1]])
    view = camera @ np.column_stack([rotation[:, :2], [0, 0, 400]]) @ to_mm
    grey = cv2.warpPerspective(cv2.GaussianBlur(wall, (0, 0), 3), view, (1800, 1200), borderValue=167)
    path = cv2.perspectiveTransform(np.array([[[300, 911.5], [2220, 911.5]]]), view)[0]

    scale = finder(marker_mm=60).with_scale(Frame(grey, b"", ".png", "a.png", exif=Exif())).scale
    assert Scale.from_record(json.loads(json.dumps(scale.as_record()))) == scale
    crack = measure_cracks(grey, [trace([(line(*path), 8)])], scale)[0].as_record()
    assert scale.source == "marker"
    assert (scale.coarsest_mm_per_px > 1.3 * scale.mm_per_px) == (tilt_deg > 0)
    assert crack["length_mm"] == pytest.approx(160, rel=0.015)
    assert crack["width_mm"] == pytest.approx(2, rel=0.03)
    assert crack["orientation_deg"] == pytest.approx(-roll_deg % 180, abs=2)


def test_a_missing_marker_is_named():
    scales, photograph = finder(marker_mm=60), frame((600, 400), exif=Exif())
    assert scales.with_scale(photograph).scale is None
    assert "no usable marker" in scales.hint(photograph)


def test_a_softer_frame_promises_less():
    sharp, soft = (scale_record(Scale("given", 0.1), blur_px)["finest_crack_mm"] for blur_px in (0.7, 2.5))
    assert 0.1 <= sharp < soft / 1.5
    assert set(scale_record(None, None).values()) == {None}
