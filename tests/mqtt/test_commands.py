import base64
from contextlib import contextmanager

import cv2
import numpy as np
import pytest

from edge.mqtt.commands import MAX_COMMANDS_PER_S, CommandDesk
from edge.store.log import Log
from tests.broker import until
from tests.scripted import Switches, log_frames, open_pipeline, picture


@contextmanager
def service(data, broker, **mqtt):
    """Yields a function that sends a command and returns its reply, and what the daemon was told."""
    listener, switches = broker.listen(), Switches()

    def ask(command, retain=False):
        count = len(listener.payloads("reply"))
        listener.publish("edge/rig/command", command, retain)
        return listener.wait_for("reply", count + 1)[-1]

    with open_pipeline(data, broker.url, controls=switches, mqtt={"commands": True, **mqtt}):
        # After a restart the broker first hands out the last run's "offline".
        until(lambda: listener.payloads("available")[-1:] == ["online"])
        yield ask, switches.told


def test_commands_are_off_by_default(tmp_path, broker):
    listener, switches = broker.listen(), Switches()
    with open_pipeline(tmp_path, broker.url, controls=switches) as pipeline:
        listener.wait_for("available")
        listener.publish("edge/rig/command", {"id": "1", "command": "pause"})
        pipeline.process(picture(1), "pier")
    listener.wait_for("available", 2)
    assert switches.told == listener.payloads("reply") == []


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_each_command_reaches_the_daemon_and_is_answered(tmp_path, broker, protocol):
    with service(tmp_path, broker, protocol=protocol) as (ask, told):
        replies = [ask({"id": name, "command": name}) for name in ("pause", "capture", "resume")]
        replies.append(ask({"id": "new", "command": "start_survey", "survey": "deck 2"}))
    assert told == [("pause",), ("capture_now",), ("resume",), ("start_survey", "deck 2")]
    assert [reply["id"] for reply in replies if reply["ok"]] == ["pause", "capture", "resume", "new"]


def test_a_retained_command_never_runs(tmp_path, broker):
    listener = broker.listen()
    with service(tmp_path, broker) as (ask, told_live):
        ask({"id": "1", "command": "pause"}, retain=True)
    with service(tmp_path, broker) as (ask, told_on_connecting):
        replies = listener.wait_for("reply", 2)
    assert told_live == told_on_connecting == []
    assert all("retained" in reply["error"] for reply in replies)


def test_a_repeated_command_does_not_run_even_after_a_restart(tmp_path, broker):
    command = {"id": "1", "command": "capture"}
    with service(tmp_path, broker) as (ask, told):
        assert [ask(command)["ok"], ask(command)["ok"]] == [True, False]
    with service(tmp_path, broker) as (ask, told_later):
        assert "repeated" in ask(command)["error"]
    assert (told, told_later) == ([("capture_now",)], [])


def test_malformed_commands_get_an_error_and_harm_nothing(tmp_path, broker):
    causes = [
        (b"", "Invalid JSON"),
        (b"\xff\xfe", "Invalid JSON"),
        (b"[" * 5000, "Invalid JSON"),
        (b"[]", "object"),
        (b" " * 9000, "8192 bytes"),
        ({"command": "pause"}, "id: Field required"),
        ({"id": "1", "command": "reboot"}, "'reboot'"),
        ({"id": "2", "command": "pause", "for": 3}, "for: Extra"),
        ({"id": "3", "command": "start_survey", "survey": "\0"}, "plain text"),
        ({"id": "4", "command": "resend", "sequences": [[1, 10**9]]}, "1000 frames"),
        ({"id": "5", "command": "resend", "sequences": [[5, 1]]}, "[first, last]"),
        ({"id": "6", "command": "close_up", "crack": "../log.db"}, "no crack"),
    ]
    with service(tmp_path, broker) as (ask, told):
        for payload, cause in causes:
            assert cause in ask(payload)["error"]
        assert ask({"id": "7", "command": "pause"})["ok"]
    assert told == [("pause",)]


def test_a_flood_of_commands_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.mqtt.commands.time.monotonic", lambda: 100.0)
    switches = Switches()
    with Log(tmp_path) as log:
        desk = CommandDesk(log, "rig", "mqtt://unused.invalid:1883", switches)
        replies = [desk.answer(b'{"id": "%d", "command": "capture"}' % n, retained=False) for n in range(30)]
    assert len(switches.told) == MAX_COMMANDS_PER_S
    assert b"commands a second" in replies[-1]


def test_resend_publishes_the_same_messages_again(tmp_path, broker):
    records = log_frames(tmp_path, [picture(seed, crack_px=6) for seed in range(4)])
    listener = broker.listen()
    with service(tmp_path, broker) as (ask, _):
        assert ask({"id": "1", "command": "resend", "sequences": [[1, 1], [3, 9]]})["result"] == {"frames": 3}
        assert listener.wait_for("map", 3) == [records[0], *records[2:]]
    assert [alert["sequence"] for alert in listener.payloads("alert")] == [1, 3, 4]


def test_a_close_up_shows_the_crack(tmp_path, broker):
    [record] = log_frames(tmp_path, [picture(1, crack_px=6)])
    [crack] = record["cracks"]
    with service(tmp_path, broker) as (ask, _):
        result = ask({"id": "1", "command": "close_up", "crack": crack["id"]})["result"]
    close_up = cv2.imdecode(
        np.frombuffer(base64.b64decode(result["jpeg_base64"]), np.uint8), cv2.IMREAD_GRAYSCALE
    )
    x, y = np.subtract(crack["max_width_at_px"], (result["left_px"], result["top_px"])).astype(int)
    assert close_up[y, x] < 70 < 140 < close_up[y - 20, x]
