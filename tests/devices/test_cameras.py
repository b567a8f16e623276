"""Every camera through one contract, then what is particular to each."""

import importlib.util
import time
from contextlib import closing, suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.devices.cameras import Camera, open_camera
from edge.devices.cameras.driver import BadFrameError, CameraLostError, NoFrameYetError, NoMoreFramesError
from edge.devices.cameras.video import Video
from edge.pictures.jpeg import encode_jpeg
from edge.synthetic.scene import draw_scene
from tests.broker import until
from tests.rig import SMALL_SIM, TWO_ARMS

needs_aravis = pytest.mark.skipif(not importlib.util.find_spec("gi"), reason="needs Aravis and PyGObject")
ARAVIS = pytest.param("aravis", marks=needs_aravis)
SURFACE = draw_scene(0, 320, 240, 1).grey


def config_for(rig, name, *lines):
    # Aravis is only ever given a fake's name, with which it does not look for real cameras.
    own = {
        "aravis": 'serial = "Fake_1"',
        "folder": f'path = "{rig.folder}/in"',
        "video": f'path = "{rig.folder}/v.avi"',
    }
    return rig.configure(SMALL_SIM, "[camera]", f'name = "{name}"', own.get(name, ""), *lines).config


def record_video(path, blurs_px):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 2, SURFACE.shape[::-1])
    for blur_px in blurs_px:
        writer.write(np.dstack([cv2.GaussianBlur(SURFACE, (0, 0), blur_px)] * 3))
    writer.release()


def next_shot(camera):
    def attempt():
        with suppress(NoFrameYetError):
            return camera.capture(5)

    return until(attempt)


@pytest.mark.parametrize("name", ["sim", "blackfly", ARAVIS, "picamera", "folder", "video"])
def test_a_camera_gives_frame_after_frame(rig, bench, name):
    (rig.folder / "in").mkdir()
    for number in range(6):
        (rig.folder / f"in/{number}.jpg").write_bytes(encode_jpeg(SURFACE, 90 + number))
    record_video(rig.folder / "v.avi", [1] * 24)
    config = config_for(rig, name)
    with open_camera(config) as camera:
        for _ in range(6):  # more than any driver has buffers
            asked_at_s = time.monotonic()
            shot = camera.capture(20)
            assert (shot.grey.ndim, shot.grey.dtype) == (2, np.uint8)
            assert shot.grey.std() > 3
            assert shot.simulated == (name in ("sim", "aravis"))
            if not config.camera.paces_itself:
                assert asked_at_s <= shot.exposed_at_s <= time.monotonic()
        if not config.camera.paces_itself:
            for _ in range(2 if name == "aravis" else 1):  # whose fake runs on without triggers
                darker = camera.capture(20, replace(camera.configured_exposure, time_us=2000))
            assert darker.grey.mean() / shot.grey.mean() == pytest.approx(0.5, abs=0.05)
    camera.close()
    assert ("released" in bench.events) == (name in ("blackfly", "picamera"))


@pytest.mark.parametrize(
    ("name", "fault", "advice"),
    [
        ("blackfly", "unplugged", "USB 3 cable"),
        ("blackfly", "usbfs", "would not start"),
        ("blackfly", "two cameras", "camera.serial .* 111, 222"),
        ("picamera", "unplugged", "ribbon cable"),
        ("folder", "", "camera.path"),
        ("video", "", "camera.path"),
    ],
)
def test_a_missing_camera_says_what_to_check(rig, bench, name, fault, advice):
    bench.fault(fault)
    with pytest.raises(CameraLostError, match=advice):
        Camera(config_for(rig, name)).open()
    assert ("released" in bench.events) == (name == "blackfly")


@needs_aravis
def test_aravis_lists_its_cameras_when_the_serial_is_wrong(rig):
    with pytest.raises(CameraLostError, match="connected cameras: Fake_1"):
        Camera(rig.configure('camera = { name = "aravis", serial = "Fake_9" }').config).open()


@pytest.mark.parametrize(
    ("name", "module"), [("blackfly", "PySpin"), ("picamera", "picamera2"), ("aravis", "gi")]
)
def test_a_missing_sdk_says_what_to_install(rig, monkeypatch, name, module):
    (rig.folder / f"{module}.py").write_text("raise ImportError('not installed')")
    monkeypatch.syspath_prepend(rig.folder)
    with pytest.raises(CameraLostError, match=r"needs .*: .*install"):
        Camera(config_for(rig, name)).open()


@pytest.mark.parametrize(
    ("name", "fault"),
    [("blackfly", "unplugged"), ("blackfly", "hang"), ("blackfly", "crash"), ("picamera", "unplugged")],
)
def test_a_lost_camera_leaves_the_lights_off_and_can_be_reopened(rig, bench, name, fault):
    with open_camera(config_for(rig, name, "timeout_s = 1.5", TWO_ARMS)) as camera:
        bench.fault(fault)
        with pytest.raises(CameraLostError):
            camera.capture(0.1)
        assert "GPIO5 high" in bench.events
        assert not bench.high_pins()
        bench.fault("")
        assert camera.capture(20).grey.any()


def test_blackfly_by_serial_number_in_colour_and_with_incomplete_frames(rig, bench):
    bench.fault("two cameras")
    with open_camera(config_for(rig, "blackfly", "serial = 222", 'pixel_format = "BayerRG8"')) as camera:
        bench.fault("incomplete")
        for _ in range(4):
            with pytest.raises(BadFrameError, match="incomplete"):
                camera.capture(5)
        bench.fault("")
        shot = camera.capture(5)
    assert shot.source == "blackfly:222"
    assert shot.pixels.mean(axis=(0, 1)) == pytest.approx([80, 120, 180], abs=2)


def test_a_hardware_trigger_may_be_silent_but_its_camera_may_not_be_gone(rig, bench):
    with open_camera(config_for(rig, "blackfly", 'trigger_line = "Line0"', TWO_ARMS)) as camera:
        assert camera.capture(5).grey.any()
        bench.fault("no pulses")
        with pytest.raises(NoFrameYetError):
            camera.capture(0.1)
        assert bench.high_pins() == {5, 6, 20, 21}
        bench.fault("unplugged")
        with pytest.raises(CameraLostError):
            camera.capture(0.1)
    assert not bench.high_pins()


@pytest.mark.parametrize(("fault", "dioptres"), [("", "3.75"), ("fixed focus", "0.00")])
def test_picamera_focuses_for_the_working_range_and_gives_bgr(rig, bench, fault, dioptres):
    bench.fault(fault)
    with open_camera(config_for(rig, "picamera", "[optics]", "near_mm = 200", "far_mm = 400")) as camera:
        shot = camera.capture(20)
        assert bench.events[-1] == f"lens at {dioptres} dioptres"
    assert shot.pixels.mean(axis=(0, 1)) == pytest.approx([80, 120, 180], abs=3)


@pytest.mark.parametrize(
    ("choice", "pins"), [("", {5, 6, 20, 21}), ('lit_arms = ["south"]\nlit_colours = ["green"]', {21})]
)
def test_the_chosen_lights_are_on_for_the_whole_exposure_and_no_longer(rig, bench, choice, pins):
    with open_camera(config_for(rig, "blackfly", "[lights]", choice, TWO_ARMS)) as camera:
        assert not bench.high_pins()
        camera.capture(5)
        assert bench.high_pins("exposure begins") == bench.high_pins("last row read") == pins
        assert not bench.high_pins()
    assert {event.split()[0] for event in bench.events if "GPIO" in event} == {
        "GPIO5",
        "GPIO6",
        "GPIO20",
        "GPIO21",
    }


def test_the_folder_camera_waits_for_a_whole_file_and_takes_it_once(rig):
    (rig.folder / "in").mkdir()
    photo, whole = rig.folder / "in/a.jpg", encode_jpeg(SURFACE, 90)
    photo.write_bytes(whole[:5000].ljust(len(whole), b"\0"))
    with closing(Camera(config_for(rig, "folder"))) as camera:
        with pytest.raises(NoFrameYetError):
            camera.capture(1.3)
        photo.write_bytes(whole)
        assert next_shot(camera).photograph.original == whole
        camera.close()
        (rig.folder / "in/b.jpg").write_bytes(whole)
        assert next_shot(camera).source.endswith("b.jpg")


def test_a_video_device_is_named_as_the_source_and_is_lost_when_it_stops(rig, monkeypatch):
    record_video(rig.folder / "v.avi", [1] * 4)
    recording = cv2.VideoCapture(str(rig.folder / "v.avi"))
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: recording)
    config = rig.configure(
        'camera = { name = "video", path = "/dev/null" }', "trigger.interval_s = 1e-6"
    ).config
    with closing(Video(config)) as video:
        assert video.capture(None, 100).source == "video:null"
        with pytest.raises(CameraLostError, match="stopped sending"):
            for _ in range(4):
                video.capture(None, 100)


def test_the_video_camera_takes_the_sharpest_frame_of_each_interval(rig):
    record_video(rig.folder / "v.avi", [3, 2, 0.5, 2, 1, 3, 3, 2, 4])
    with open_camera(config_for(rig, "video")) as camera:
        assert [next_shot(camera).source.split("#t=")[1] for _ in range(3)] == ["1.000", "2.000", "4.000"]
        with pytest.raises(NoMoreFramesError):
            camera.capture(5)
