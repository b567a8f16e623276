"""`--once`, with its retakes, and `--check`."""

import json
import stat
import threading
from datetime import datetime, timezone

import cv2
import numpy as np
import pytest

from edge.daemon.photographer import open_photographer
from edge.daemon.retakes import sample_tiles
from edge.devices.local_socket import connect
from edge.records.position import utc_text
from edge.records.tiles import grid_shape, tile_areas_px, tile_sums
from tests.broker import free_port, until
from tests.rig import SMALL_SIM, TWO_ARMS


def test_a_simulated_frame_says_so_and_is_kept(rig):
    (first,) = rig.records("--camera", "sim", "--once", "--survey", "culvert")
    (second,) = rig.records("--camera", "sim", "--once")
    assert (first["simulated"], first["verdict"], first["scale_source"]) == (True, "cracked", "simulator")
    assert (second["survey"], second["sequence"]) == ("culvert", first["sequence"] + 1)
    exposed_at = datetime.fromisoformat(first["captured_at"].replace("Z", "+00:00"))
    assert 0 < (datetime.now(timezone.utc) - exposed_at).total_seconds() < 600

    (again,) = rig.records(rig.data / first["picture"], "--mm-per-px", first["mm_per_px"])
    assert [crack["width_px"] for crack in again["cracks"]] == [
        crack["width_px"] for crack in first["cracks"]
    ]


def test_a_bayer_frame_is_kept_in_colour_and_its_crack_is_found(rig):
    (record,) = rig.configure('camera.pixel_format = "BayerRG8"', SMALL_SIM).records(
        "--camera", "sim", "--once"
    )
    assert record["verdict"] == "cracked"
    assert cv2.imread(str(rig.data / record["picture"]), cv2.IMREAD_UNCHANGED).shape == (448, 672, 3)


@pytest.mark.parametrize(
    ("scene", "reasons"),
    [
        ("ambient_light = 0.02", {"dark"}),
        ("ambient_light = 12", {"glare"}),
        ("speed_mm_per_s = 300", {"motion"}),
        (
            "distance_mm = 110\n[optics]\nnear_mm = 110\nfar_mm = 600\nfocus_mm = 600",
            {"defocus", "featureless"},
        ),
        (f"ambient_light = 0\n[lights]\nlit_arms = []\n{TWO_ARMS}", {"dark"}),
    ],
    ids=["dark", "glare", "motion", "focus", "unlit"],
)
def test_retakes_recover_a_frame_that_could_not_be_judged(rig, bench, scene, reasons):
    (spoilt,) = rig.configure(SMALL_SIM, scene, "[camera]\nretakes = 0").records("--camera", "sim", "--once")
    (retaken,) = rig.configure(SMALL_SIM, scene).records("--camera", "sim", "--once")
    assert spoilt["coverage"] < 0.5
    assert reasons & set(spoilt["tiles"]["unjudged"])
    assert (retaken["coverage"], retaken["verdict"]) == (1, "cracked")


def test_a_sample_of_a_large_frame_decides_its_retakes(rig):
    rig.configure(
        'camera.name = "sim"', "[sim]", "width_px = 2900", "height_px = 2050", "ambient_light = 0.02"
    )
    with open_photographer(rig.config) as photographer:
        assert photographer.take(60).grey.mean() > 30  # from 3


@pytest.mark.parametrize("shape", [(3648, 5472), (300, 60_000), (100, 60_000), (448, 672)])
def test_the_sample_is_made_of_whole_tiles_and_knows_which_are_ignored(shape):
    ignored = np.random.default_rng(0).random(grid_shape(*shape)) < 0.2
    grey = ignored.astype(np.uint8).repeat(224, 0).repeat(224, 1)[: shape[0], : shape[1]]
    sample, sample_ignored = sample_tiles(grey, ignored)
    assert np.array_equal(tile_sums(sample), sample_ignored * tile_areas_px(*sample.shape))
    assert (sample.size < grey.size / 4) == (shape == (3648, 5472))


def test_retakes_are_bounded_and_the_frame_is_still_logged(rig, bench):
    rig.configure(SMALL_SIM, "ambient_light = 1e9", TWO_ARMS, "[camera]\nretakes = 2")
    (record,) = rig.records("--camera", "sim", "--once")
    assert record["verdict"] == "incomplete"
    assert bench.events.count("GPIO5 high") == 3


def test_a_missing_camera_logs_no_frame(rig, bench):
    bench.fault("unplugged")
    result = rig.run("--camera", "blackfly", "--once", "--json")
    assert (result.exit_code, result.stdout, rig.count("frames")) == (1, "", 0)
    assert "no Blackfly found" in result.stderr


def test_a_frame_has_its_pose_and_range_and_is_flagged_outside_the_working_range(rig, bench):
    path = rig.folder / "pose.sock"
    rig.configure(f'[position]\nsocket = "{path}"', "[optics]\nwidth_px = 672\nheight_px = 448")
    done = threading.Event()

    def robot():
        with until(lambda: connect(path)) as link:
            while not done.wait(0.05):
                link.sendall(b'{"chainage_m": 12.5, "range_mm": 500}\n')

    threading.Thread(target=robot, daemon=True).start()
    (record,) = rig.records("--camera", "blackfly", "--once")
    done.set()
    assert (record["position"], record["flags"]) == ({"chainage_m": 12.5}, ["out_of_range"])
    assert record["mm_per_px"] == pytest.approx(500 * 0.0024 / 8, rel=0.04)


def test_check_passes_a_sound_rig_and_logs_nothing(rig, bench, broker):
    result = rig.configure(SMALL_SIM, TWO_ARMS).run(
        "--camera", "sim", "--check", "--mqtt", broker.url, "--json"
    )
    checks = {check["part"]: check for check in map(json.loads, result.stdout.splitlines())}
    assert all(checks[part]["passed"] for part in ("model", "lights", "camera", "broker"))
    assert "hours" in checks["disk"]["text"]
    assert checks["trigger"]["text"] == "by interval"
    assert result.exit_code == (not checks["disk"]["passed"])  # which depends on this computer
    assert (rig.count("frames"), bench.high_pins()) == (0, set())


def test_check_goes_on_after_a_failure_and_gives_each_a_fix(rig, bench):
    bench.fault("unplugged")
    rig.configure(TWO_ARMS.replace("recording", "absent"))
    nobody = f"mqtt://127.0.0.1:{free_port()}"
    result = rig.run("--camera", "blackfly", "--check", "--mqtt", nobody, "--model", rig.folder / "none")
    failures = {line.split()[1]: line for line in result.stdout.splitlines() if line.startswith("FAIL")}
    assert result.exit_code == 1
    assert failures.keys() - {"disk"} == {"model", "lights", "camera", "broker"}
    assert "gpio.pin_factory" in failures["lights"]
    assert "check mqtt.url" in failures["broker"]


def test_lights_off_drives_only_the_configured_pins(rig, bench):
    result = rig.run("--lights-off")
    assert (result.exit_code, result.stderr) == (0, "No lights are configured.\n")
    assert bench.events == []
    assert rig.configure("[lights]\nactive_high = false", TWO_ARMS).run("--lights-off").exit_code == 0
    assert bench.high_pins() == {5, 6, 20, 21}


def test_what_an_operator_writes_in_a_shared_folder_stays_writable_by_the_service(rig):
    rig.data.mkdir()
    rig.data.chmod(0o2770)
    assert rig.start("--camera", "sim", "--once").wait(120) == 0
    assert rig.count("frames") == 1
    assert [path for path in rig.data.rglob("*") if not path.stat().st_mode & stat.S_IWGRP] == []


def test_frames_that_queued_in_the_camera_keep_their_time_and_dropped_ones_are_counted(rig, bench):
    bench.fault("overrun")
    config = rig.configure('camera = { name = "blackfly", trigger_line = "Line0" }').config
    with open_photographer(config) as photographer:
        photographer.take(5)
        asked_at = datetime.now(timezone.utc)
        frame = photographer.take(5)
    assert frame.captured_at < utc_text(asked_at)
    assert photographer.dropped == 2
