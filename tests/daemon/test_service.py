"""The daemon as a real process, with a real broker, and the test standing in for systemd."""

import re
import socket
import tempfile
import threading
import time
import uuid

import cv2
import pytest

from edge.devices.local_socket import connect
from edge.synthetic.scene import draw_scene
from tests.broker import until
from tests.rig import SMALL_SIM, TWO_ARMS

ON_COMMAND = '[trigger]\non = "command"'


class Systemd:
    def __init__(self, path):
        self.environment = {"NOTIFY_SOCKET": str(path), "WATCHDOG_USEC": "300000"}
        self.heard = []
        self._link = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._link.bind(str(path))
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        while message := self._link.recv(99):
            self.heard.append(message.decode())

    def hears(self, message):
        return until(lambda: message in self.heard)


@pytest.fixture
def systemd():
    with tempfile.TemporaryDirectory() as folder:  # short enough for a socket's address
        yield Systemd(f"{folder}/notify")


def stop(process):
    process.terminate()
    assert process.wait(60) == 0


def command(listener, name, **fields):
    identity = uuid.uuid4().hex
    listener.publish("edge/rig-1/command", {"id": identity, "command": name, **fields})
    (reply,) = until(lambda: [reply for reply in listener.payloads("reply") if reply["id"] == identity])
    assert reply["ok"], reply


def state_where(listener, condition):
    until(lambda: listener.payloads("state") and condition(listener.payloads("state")[-1]))
    return listener.payloads("state")[-1]


def test_the_service_captures_obeys_lends_its_camera_and_stops(rig, broker, systemd):
    listener = broker.listen()
    rig.configure(
        'device = "rig-1"',
        SMALL_SIM,
        f'[mqtt]\nurl = "{broker.url}"\ncommands = true',
        '[camera]\nname = "sim"',
    )
    process = rig.start("--interval", 0.3, **systemd.environment)
    assert systemd.hears("READY=1")
    listener.wait_for("map", 2)

    command(listener, "pause")
    command(listener, "start_survey", survey="pier-5")
    state = state_where(listener, lambda state: state["paused"] and state["survey"] == "pier-5")
    assert (state["camera"], state["camera_error"], state["coverage"]) == ("sim", None, 1)
    assert state["versions"]["model"] == rig.printed[0]["model"]
    systemd.heard.clear()
    assert systemd.hears("WATCHDOG=1")
    command(listener, "capture")
    until(lambda: rig.printed[-1]["survey"] == "pier-5")

    (spot,) = rig.records("--once", "--mm-per-px", 0.2)
    assert (spot["survey"], spot["mm_per_px"], spot["simulated"]) == ("pier-5", 0.2, True)
    assert spot["source"] != "sim:0"  # which a camera of its own would have given
    until(lambda: spot["frame"] in [record["frame"] for record in listener.payloads("map")])
    assert listener.payloads("available") == ["online"]
    assert "its camera is sim" in rig.run("--once", "--camera", "blackfly").stderr
    assert {"camera", "broker"} < set(re.findall(r"ok +(\w+)", rig.run("--check").stdout))

    stop(process)
    assert systemd.hears("STOPPING=1")
    assert listener.wait_for("available", 2) == ["online", "offline"]
    assert (rig.count("frames"), rig.count("pending")) == (len(rig.printed) + 1, 0)


def test_a_second_daemon_is_refused_however_deep_the_data_folder(rig, systemd):
    flags = ["--camera", "sim", "--data", rig.folder / ("deep" * 40)]
    rig.configure(SMALL_SIM, ON_COMMAND).start(*flags, **systemd.environment)
    assert systemd.hears("READY=1")
    assert rig.start(*flags).wait(60) == 1
    assert "already running" in rig.said


def test_a_lost_camera_shows_in_state_and_is_reopened(rig, bench, broker):
    listener = broker.listen()
    bench.fault("unplugged")
    rig.configure("[camera]\ntimeout_s = 1").start(
        "--camera", "blackfly", "--interval", 0.2, "--mqtt", broker.url
    )
    assert (
        state_where(listener, lambda state: "no Blackfly" in str(state["camera_error"]))["frames_done"] == 0
    )
    bench.fault("")
    state_where(listener, lambda state: state["frames_done"] and not state["camera_error"])
    bench.fault("hang")
    before = state_where(listener, lambda state: "hung" in str(state["camera_error"]))
    bench.fault("")
    after = state_where(listener, lambda state: state["frames_done"] > before["frames_done"] + 1)
    assert after["missed_triggers"] > 0


def test_a_blind_rig_raises_an_alert(rig, broker):
    listener = broker.listen()
    rig.configure(SMALL_SIM, "ambient_light = 0", "[camera]\nretakes = 0")
    rig.start("--camera", "sim", "--interval", 0.1, "--mqtt", broker.url)
    state_where(listener, lambda state: state["blind"])
    assert listener.wait_for("alert")[0]["kind"] == "blind"


def test_sigkill_in_the_middle_of_an_exposure_leaves_the_lights_off(rig, bench):
    bench.fault("hang")
    process = rig.configure(TWO_ARMS, "[camera]\ntimeout_s = 60").start("--camera", "blackfly")
    until(lambda: "hanging" in bench.events)
    assert bench.high_pins()
    process.kill()
    until(lambda: not bench.high_pins(), 30)


def test_a_stuck_loop_starves_the_watchdog_and_cannot_prevent_a_stop(rig, bench, systemd):
    bench.fault("hang")
    rig.configure(TWO_ARMS, "[camera]\ntimeout_s = 60", "[watchdog]\nstall_s = 2")
    process = rig.start("--camera", "blackfly", **systemd.environment)
    assert systemd.hears("WATCHDOG=1")
    until(lambda: "hanging" in bench.events and "capture has been stuck" in rig.said)

    def falls_silent():  # a slow start may have been a first, passing stall
        systemd.heard.clear()
        time.sleep(1)
        return not systemd.heard

    until(falls_silent, 30)
    stop(process)
    assert not bench.high_pins()


def test_frames_that_waited_on_disk_are_analysed_after_a_kill(rig):
    process = rig.configure(SMALL_SIM, "frames_per_scene = 999", "[camera]\nretakes = 0").start(
        "--camera", "sim", "--interval", 0.001
    )
    until(lambda: rig.printed and rig.count("pending") > 5)
    process.kill()
    process.wait()
    done, waiting = rig.count("frames"), rig.count("pending")

    process = rig.configure(SMALL_SIM, ON_COMMAND).start("--camera", "sim")
    until(lambda: len(rig.printed) == waiting)
    stop(process)
    assert (rig.count("frames"), rig.count("pending")) == (done + waiting, 0)
    assert all(
        record["simulated"] and record["captured_at"] and record["mm_per_px"] for record in rig.printed
    )


def test_distance_triggers_forwards_and_in_reverse(rig):
    path = rig.folder / "pose.sock"
    rig.configure(SMALL_SIM, '[trigger]\non = "distance"\ndistance_m = 0.5', f'[position]\nsocket = "{path}"')
    rig.start("--camera", "sim")

    def stay_at(chainage_m, frames):
        link.sendall(b'{"chainage_m": %f}\n' % chainage_m)
        time.sleep(0.15)
        return len(rig.printed) >= frames

    with until(lambda: connect(path)) as link:
        for chainage_m, frames in [(0, 1), (0.3, 1), (-0.1, 1), (0.4, 1), (0.6, 2), (0.3, 2), (0.1, 3)]:
            until(lambda: stay_at(chainage_m, frames))  # noqa: B023
    assert [record["position"]["chainage_m"] for record in rig.printed] == [0, 0.6, 0.1]


def test_each_gpio_edge_takes_one_frame(rig, bench):
    process = rig.configure(SMALL_SIM, TWO_ARMS, '[trigger]\non = "gpio"\npin = 17').start("--camera", "sim")
    until(lambda: "GPIO17 watched" in bench.events)
    for count in (1, 2):
        bench.fault("")
        until(lambda: bench.events.count("input low") == count)  # noqa: B023
        bench.fault("input high")
        until(lambda: len(rig.printed) == count)  # noqa: B023
    stop(process)
    assert rig.count("frames") == 2


def test_a_recording_is_analysed_to_its_end_without_the_rigs_lens(rig):
    writer = cv2.VideoWriter(str(rig.folder / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 2, (672, 448), False)
    for seed in range(6):
        writer.write(draw_scene(seed, 672, 448, 1).grey)
    writer.release()
    rig.configure("[optics]\nwidth_px = 672\nheight_px = 448\ndistance_mm = 250")
    assert (
        rig.start("--camera", "video", "--camera-path", rig.folder / "a.avi", "--interval", 1).wait(120) == 0
    )
    assert [(record["captured_at"], record["mm_per_px"]) for record in rig.printed] == [(None, None)] * 3


def test_a_watched_photograph_that_was_taken_but_not_yet_logged_survives_a_kill(rig):
    (rig.folder / "in").mkdir()
    flags = ["--camera", "folder", "--camera-path", rig.folder / "in"]
    process = rig.start(*flags)
    until(lambda: connect(rig.data / "daemon.sock")).close()
    with rig.log_locked():
        cv2.imwrite(str(rig.folder / "in/a.jpg"), draw_scene(1, 672, 448, 1).grey)
        until(lambda: list(rig.data.rglob("*.jpg")))
        process.kill()
        time.sleep(1.5)  # for the camera's process to end too
    assert (rig.count("frames"), rig.count("pending")) == (0, 0)
    rig.start(*flags)
    assert until(lambda: rig.printed)[0]["source"].endswith("a.jpg")
