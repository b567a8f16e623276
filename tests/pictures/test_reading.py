import io
import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from edge.errors import InputError
from edge.pictures import decode_colour, decode_frame, read_frame
from edge.records.frame import Exif
from edge.synthetic.scene import draw_scene

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin")  # as the reader does

PLAIN = draw_scene(1, 320, 240, 1).grey
COLOUR = np.dstack([PLAIN] * 3)
# How a camera stores the upright picture, for each EXIF orientation.
STORED = {
    1: PLAIN, 2: PLAIN[:, ::-1], 3: PLAIN[::-1, ::-1], 4: PLAIN[::-1],
    5: PLAIN.T, 6: np.rot90(PLAIN), 7: PLAIN[::-1, ::-1].T, 8: np.rot90(PLAIN, -1),
}  # fmt: skip


def saved(pixels, kind, mode=None, **options):
    file = io.BytesIO()
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(file, kind, **options)
    return file.getvalue()


def by_opencv(pixels, suffix):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def tagged(top=(), photo=(), gps=()):
    exif = Image.Exif()
    exif.update(dict(top))
    exif.get_ifd(IFD.Exif).update(photo)
    exif.get_ifd(IFD.GPSInfo).update(gps)
    return exif


def difference(data):
    return np.abs(decode_frame(data, "x").grey.astype(int) - PLAIN).max()


JPEG = saved(COLOUR, "JPEG", quality=100)
SCAN = JPEG.index(b"\xff\xda")
LOSSLESS = {
    "png": saved(PLAIN, "PNG"),
    "png palette": saved(PLAIN, "PNG", "P"),
    "png alpha": saved(PLAIN, "PNG", "RGBA"),
    "png grey alpha": saved(PLAIN, "PNG", "LA"),
    "png 16": by_opencv(PLAIN * np.uint16(257), ".png"),
    "png 12 colour": by_opencv(COLOUR.astype(np.uint16) * 16, ".png"),
    "tiff lzw": saved(COLOUR, "TIFF", compression="tiff_lzw"),
    "tiff cmyk": saved(COLOUR, "TIFF", "CMYK"),
    "tiff 16": by_opencv(PLAIN * np.uint16(257), ".tif"),
    "tiff 16 big-endian": saved((PLAIN * np.uint16(256)).astype(">u2"), "TIFF"),
    "tiff 16 colour": by_opencv(COLOUR * np.uint16(257), ".tif"),
    "tiff 12": by_opencv(np.rint(PLAIN * (4095 / 255)).astype(np.uint16), ".tif"),
    "tiff 12 colour": by_opencv(COLOUR.astype(np.uint16) * 16, ".tif"),
    "tiff float": saved(PLAIN / np.float32(255), "TIFF"),
    "bmp": saved(COLOUR, "BMP"),
    "webp": saved(COLOUR, "WEBP", lossless=True),
}
JPEGS = {
    "colour": JPEG,
    "grey": saved(PLAIN, "JPEG", quality=100),
    "progressive": saved(COLOUR, "JPEG", quality=100, progressive=True),
    "cmyk": saved(COLOUR, "JPEG", "CMYK", quality=100),
    "restart markers": saved(COLOUR, "JPEG", quality=100, restart_marker_rows=1),
    "with a preview": saved(
        COLOUR, "MPO", quality=100, save_all=True, append_images=[Image.new("RGB", (9, 9))]
    ),
    "trailing data": JPEG + b"\0ftypmp42" * 999,
    "padded": JPEG[:-2] + bytes(300) + JPEG[-2:],
    "stray bytes in the header": JPEG[:SCAN] + b"\0\0\0" + JPEG[SCAN:],
    "a phone's scan header": JPEG[: SCAN + 11] + bytes(3) + JPEG[SCAN + 14 :],
}


@pytest.mark.parametrize("kind", LOSSLESS)
def test_a_lossless_picture_is_the_plain_one(kind):
    assert difference(LOSSLESS[kind]) == 0


@pytest.mark.parametrize("kind", JPEGS)
def test_a_jpeg_is_the_plain_one_but_for_rounding(kind, capfd):
    assert difference(JPEGS[kind]) <= 2
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_picture_is_turned_upright(kind, orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    options = {"JPEG": {"quality": 100}, "WEBP": {"lossless": True}}.get(kind, {})
    data = saved(np.array(STORED[orientation]), kind, exif=exif, **options)
    assert difference(data) <= 2
    assert np.abs(decode_colour(data, "x").astype(int) - COLOUR).max() <= 2


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_colours_weigh_the_same_in_every_format(kind):
    data = saved(np.full((16, 16, 3), (200, 100, 50), np.uint8), kind)
    assert decode_frame(data, "x").grey[0, 0] == pytest.approx(124, abs=1)
    assert decode_colour(data, "x")[0, 0] == pytest.approx([50, 100, 200], abs=2)


def test_pixels_hidden_by_transparency_stay_hidden():
    alpha = np.full_like(PLAIN, 255)
    alpha[:100] = 0
    grey = decode_frame(saved(np.dstack([COLOUR, alpha]), "PNG"), "x").grey
    assert (grey[:100] == 255).all()
    assert (grey[100:] == PLAIN[100:]).all()


LOSSES = {
    "cut": lambda whole, start: whole[:start],
    "cut and closed": lambda whole, start: whole[:start] + b"\xff\xd9",
    "zeroed tail": lambda whole, start: whole[:start].ljust(len(whole), b"\0"),
    "zeroed but for the end": lambda whole, start: whole[:start].ljust(len(whole) - 2, b"\0") + whole[-2:],
    "zeroed block": lambda whole, start: whole[:start] + bytes(4096) + whole[start + 4096 :],
}


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from([*JPEGS, "png"]), st.sampled_from(list(LOSSES)), st.integers(0, 30_000))
def test_a_picture_that_lost_a_part_is_refused(kind, loss, start):
    damaged = LOSSES[loss]((JPEGS | LOSSLESS)[kind], start)
    with pytest.raises(InputError, match=r"^x: [^\n]+$"):
        decode_frame(damaged, "x")


@pytest.mark.parametrize("whole", [JPEG, *LOSSLESS.values()], ids=["jpeg", *LOSSLESS])
def test_a_truncated_picture_is_refused_and_the_decoder_prints_nothing(whole, capfd):
    with pytest.raises(InputError, match="truncated"):
        decode_frame(whole[: len(whole) // 2], "x")
    assert capfd.readouterr().err == ""


def test_a_corrupt_tiff_is_refused_and_the_decoder_prints_nothing(capfd):
    whole = LOSSLESS["tiff lzw"]
    with pytest.raises(InputError, match="corrupt"):
        decode_frame(whole[:999] + b"\xff" * 999 + whole[1998:], "x")
    assert capfd.readouterr().err == ""


def png_claiming(width_px, height_px):
    header = b"IHDR" + struct.pack(">II5B", width_px, height_px, 8, 0, 0, 0, 0)
    return LOSSLESS["png"][:12] + header + struct.pack(">I", zlib.crc32(header)) + LOSSLESS["png"][33:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"site notes", "not a JPEG"),
        (b"\0\0\0\x18ftypheic" + bytes(99), "HEIC"),
        (png_claiming(20_000, 12_501), "limit of 250 MP"),
        (saved(PLAIN, "TIFF", tiffinfo={0xC612: b"\1\4\0\0"}), "raw DNG"),
        (JPEG[:2] + b"\xff\xe1\0\x09FLIR\0\1\0" + JPEG[2:], "thermal data is damaged"),
        (saved(PLAIN - np.float32(999), "TIFF"), "no brightness range"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, data, cause):
    (tmp_path / "wall.jpg").write_bytes(data)
    with pytest.raises(InputError, match=f"wall.jpg: .*{cause}"):
        read_frame(tmp_path / "wall.jpg")


def test_a_name_that_is_not_utf8_becomes_text(tmp_path):
    path = tmp_path / os.fsdecode(b"Br\xfccke.JPG")
    path.write_bytes(JPEG)
    assert read_frame(path).source.endswith("Br\\xfccke.JPG")


def test_camera_time_and_place_come_from_exif():
    exif = tagged(
        {Base.Make: "Acme\0", Base.Model: "One"},
        {
            Base.FocalLength: 8.8,
            Base.FocalLengthIn35mmFilm: 0,
            Base.FocalPlaneXResolution: 4000.0,
            Base.FocalPlaneResolutionUnit: 3,
            Base.DateTimeOriginal: "2026:05:04 12:00:01",
            Base.SubsecTimeOriginal: "25",
            Base.OffsetTimeOriginal: "+02:00",
        },
        {
            GPS.GPSLatitudeRef: "S", GPS.GPSLatitude: (33.0, 51.0, 36.0),
            GPS.GPSLongitudeRef: "E", GPS.GPSLongitude: (151.0, 12.0, 0.0),
            GPS.GPSAltitudeRef: b"\1", GPS.GPSAltitude: 4.5,
        },
    )  # fmt: skip
    frame = decode_frame(saved(PLAIN, "JPEG", exif=exif), "x")
    assert frame.exif == Exif("Acme", "One", focal_mm=8.8, sensor_px_per_mm=400)
    assert frame.captured_at == "2026-05-04T10:00:01.250Z"
    assert frame.position == {"latitude": -33.86, "longitude": 151.2, "altitude_m": -4.5}


@pytest.mark.parametrize(
    ("stamp", "expected"),
    [
        ("2026:05:04 12:00:01", "2026-05-04T12:00:01.000"),
        ("20260504120001", "2026-05-04T12:00:01.000"),
        ("2026:1:2 10:35:07", "2026-01-02T10:35:07.000"),
        ("2026:05:04 10:35", "2026-05-04T10:35:00.000"),
        ("2026:11:12", None),
        ("0000:00:00 00:00:00", None),
    ],
)
def test_no_zone_or_time_is_made_up(stamp, expected):
    data = saved(PLAIN, "JPEG", exif=tagged(photo={Base.DateTimeOriginal: stamp}))
    assert decode_frame(data, "x").captured_at == expected


@pytest.mark.parametrize(("degrees", "status"), [(0.0, "A"), (50.0, "V")])
def test_a_void_or_zero_fix_is_no_position(degrees, status):
    gps = {GPS.GPSLatitude: (degrees, 0.0, 0.0), GPS.GPSLongitude: (degrees, 0.0, 0.0), GPS.GPSStatus: status}
    assert decode_frame(saved(PLAIN, "JPEG", exif=tagged(gps=gps)), "x").position is None


@pytest.mark.parametrize("form", [' drone-dji:{0}="{1}"', "<drone-dji:{0}>{1}</drone-dji:{0}>"])
@pytest.mark.parametrize(("status", "range_mm"), [("Normal", 4250), ("TooFar", None)])
def test_a_drones_laser_range_counts_only_when_valid(form, status, range_mm):
    values = {"LRFStatus": status, "LRFTargetDistance": "+4.250", "RelativeAltitude": "+36.2"}
    values |= {"GpsLatitude": "+50.5", "GpsLongtitude": "-3.25", "GimbalPitchDegree": "-90.0"}
    xmp = "".join(form.format(*pair) for pair in values.items()).encode()
    frame = decode_frame(saved(PLAIN, "JPEG", xmp=xmp), "x")
    assert frame.range_mm == range_mm
    assert frame.position == {"latitude": 50.5, "longitude": -3.25, "pitch_deg": -90}


def test_damaged_metadata_does_not_cost_the_picture():
    assert (
        difference(saved(PLAIN, "JPEG", quality=100, exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xff" + b"\x01" * 40))
        <= 2
    )
