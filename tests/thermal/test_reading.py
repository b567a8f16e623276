import io
import json
import re
import shutil
import struct
import subprocess
from pathlib import Path

import flyr
import numpy as np
import pytest
from PIL import Image

from edge.errors import InputError
from edge.pictures import decode_colour, decode_frame, read_frame
from tests.thermal.drawing import PLACEMENT, Camera, photograph, temperatures

REAL = Path(__file__).parents[3] / "shared/data/thermal"
needs_files = pytest.mark.skipif(not REAL.is_dir(), reason="needs the radiometric JPEGs in ../shared/data")
FIELD, WALL = temperatures(mottle_c=3), photograph()
RECORDS = Camera().records(FIELD, WALL)
WHOLE = Camera().save(RECORDS)


def read(data):
    return decode_frame(data, "a.jpg")


def exiftool(*arguments):
    return subprocess.run(["exiftool", *arguments], capture_output=True, check=True).stdout


def changed(kind, offset, new):
    record = RECORDS[kind]
    return Camera().save(RECORDS | {kind: record[:offset] + new + record[offset + len(new) :]})


def without(kind):
    return Camera().save({other: record for other, record in RECORDS.items() if other != kind})


@needs_files
@pytest.mark.parametrize("name", ["ax8", "b60_facade", "e8xt", "i7_ducks", "sc640_floor"])
def test_every_temperature_of_a_real_file_agrees_with_flyr(name):
    theirs, ours = flyr.unpack(str(REAL / f"{name}.jpg")), read_frame(REAL / f"{name}.jpg")
    assert np.abs(ours.thermogram.celsius - theirs.celsius).max() < 0.001
    assert ours.thermogram.has_photograph == (theirs.optical is not None)
    assert theirs.optical is None or theirs.optical.shape[:2] == ours.grey.shape


@needs_files
@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
def test_the_file_that_flyr_cannot_unpack_agrees_with_exiftool_and_flyrs_formula():
    path = REAL / "zenmuse_xtr.jpg"
    settings = {}
    for tag, value in json.loads(exiftool("-json", "-n", "-FLIR:all", path))[0].items():
        name = re.sub("(?<=[a-z])(?=[A-Z])|(?<=IR)", "_", tag).lower()
        settings[name] = value + 273.15 if name.endswith("_temperature") else value
    settings = {
        name: float(value) for name, value in settings.items() if re.fullmatch(r"[-\d.e]+", str(value))
    }
    counts = np.asarray(Image.open(io.BytesIO(exiftool("-b", "-RawThermalImage", path))))
    theirs = flyr.FlyrThermogram(counts, settings).celsius
    assert np.abs(read_frame(path).thermogram.celsius - theirs).max() < 0.001


@pytest.mark.parametrize(
    "camera",
    [
        Camera(),
        Camera(packing="png", photograph_suffix=".png", emissivity=0.6),
        Camera(packing="bare", directory_order="<", numbers_segments=False),
        Camera(packing="bare", record_order=">"),
    ],
)
def test_each_way_of_storing_them_gives_the_same_temperatures_and_photograph(camera):
    data = camera.shoot(FIELD, WALL)
    frame = read(data)
    assert np.abs(frame.thermogram.celsius - FIELD).max() < 0.01
    assert frame.thermogram.placement.box_px(FIELD.shape) == PLACEMENT.box_px(FIELD.shape)
    assert np.abs(frame.grey - WALL.astype(int)).mean() < 2
    assert np.abs(decode_colour(data, "a.jpg") - WALL[:, :, None].astype(int)).mean() < 2


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_picture_keeps_its_temperatures_on_the_same_spot(orientation):
    field, wall = FIELD.copy(), np.zeros_like(WALL)
    field[48:53, 68:73] = 60
    x_px, y_px = np.rint(PLACEMENT.to_pixels(np.array([70, 50]))).astype(int)
    wall[y_px - 3 : y_px + 4, x_px - 3 : x_px + 4] = 255
    frame = read(Camera(orientation=orientation).shoot(field, wall))
    hot = np.argwhere(frame.thermogram.celsius > 50).mean(axis=0)[::-1]
    bright = np.argwhere(frame.grey > 128).mean(axis=0)[::-1]
    assert frame.grey.shape == (WALL.shape if orientation < 5 else WALL.shape[::-1])
    assert frame.thermogram.placement.to_pixels(hot) == pytest.approx(bright, abs=0.6)


def test_a_field_is_not_placed_on_a_photograph_that_is_stored_another_way_up():
    assert read(Camera().shoot(FIELD, WALL.T)).thermogram.placement is None


def test_sky_too_cold_to_have_a_temperature_takes_that_of_the_coldest_sample():
    records = Camera(packing="bare").records(FIELD)
    records[0x01] = records[0x01][:32] + bytes(640 * 20) + records[0x01][32 + 640 * 20 :]
    celsius = read(Camera().save(records)).thermogram.celsius
    assert celsius[:20] == pytest.approx(FIELD[20:].min(), abs=0.01)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (WHOLE[:70_000], "truncated"),
        (WHOLE[:-2000], "truncated"),
        (WHOLE[:2] + WHOLE[2:65_014] + WHOLE[130_026:], "part of its FLIR thermal data is missing"),
        (Camera().false_colours(), "without temperatures"),
        (without(0x01), "without temperatures"),
        (without(0x20), "no calibration"),
        (Camera().save(RECORDS | {0x20: RECORDS[0x20][:200]}), "calibration is incomplete"),
        (changed(0x20, 0x20, struct.pack("<f", 0)), "emissivity is 0"),
        (changed(0x20, 0x58, bytes(12)), "no possible temperatures"),
        (changed(0x01, 2, struct.pack("<2H", 60_000, 60_000)), "60000×60000"),
        (changed(0x01, 2, struct.pack("<2H", 2000, 16)), "2000×16"),
        (changed(0x01, 32, b"\xff\xd8\xff\xf7"), "JPEG-LS"),
        (changed(0x01, 5000, bytes(8)), "corrupt"),
        (changed(0x0E, 9000, bytes(40_000)), "corrupt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises(InputError, match=rf"a\.jpg: .*{cause}"):
        read(data)


def test_damage_to_any_header_gives_possible_temperatures_or_a_message():
    rng, refused = np.random.default_rng(0), 0
    small = Camera(packing="bare").shoot(FIELD[:24, :32], WALL[:48, :64])
    for _ in range(300):
        data = np.frombuffer(small, np.uint8).copy()
        data[rng.integers(14, 400, 6)] = rng.integers(256, size=6)
        try:
            celsius = read(data.tobytes()).thermogram.celsius
        except InputError:
            refused += 1
        else:
            assert -150 < celsius.min() <= celsius.max() < 3500
    assert 0 < refused < 300
