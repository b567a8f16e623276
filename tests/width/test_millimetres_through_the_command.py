import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from edge.scaling.marker import DICTIONARY
from edge.synthetic.scene import draw_scene


@pytest.fixture
def photograph(tmp_path):
    """With a 36 mm equivalent lens, so it spans as much as it is distant."""
    scene = draw_scene(2, 900, 600, crack_count=1)
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif)[Base.FocalLengthIn35mmFilm] = 36
    exif[IFD.Exif] = exif.get_ifd(IFD.Exif)
    Image.fromarray(scene.grey).save(tmp_path / "wall.jpg", quality=95, exif=exif)
    return tmp_path / "wall.jpg", float(np.median(scene.cracks[0].widths_px))


def test_a_distance_and_exif_give_millimetres_and_a_grade(rig, photograph):
    path, width_px = photograph
    (record,) = rig.records(path, "--distance-mm", 90, "--severity-table", "aci-224r-water-retaining")
    crack = max(record["cracks"], key=lambda crack: crack["length_px"])
    assert (record["mm_per_px"], record["scale_source"]) == (0.1, "distance")
    assert abs(crack["width_mm"] - width_px * 0.1) <= crack["width_uncertainty_mm"]
    assert (record["severity_table"], crack["severity"]) == ("aci-224r-water-retaining", "exceeds")
    assert record["finest_crack_mm"] >= 0.1


def test_without_a_scale_one_line_says_how_to_get_one(rig, photograph):
    assert rig.run(photograph[0]).stderr.count("For millimetres give --distance-mm") == 1


def test_a_marker_gives_the_scale_and_is_neither_a_crack_nor_a_fault(rig, tmp_path):
    grey = draw_scene(0, 896, 672, crack_count=0).grey
    marker = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(DICTIONARY), 0, 240)
    grey[200:520, 200:520] = np.pad(marker, 40, constant_values=255)
    cv2.imwrite(str(tmp_path / "wall.png"), cv2.GaussianBlur(grey, (0, 0), 0.6))
    (record,) = rig.records(tmp_path / "wall.png", "--marker-mm", 60)
    assert record["mm_per_px"] == pytest.approx(0.25, rel=0.01)
    assert record["tiles"]["rows"] == ["....", ".--.", ".-.."]
    assert (record["verdict"], record["cracks"]) == ("clear", [])
