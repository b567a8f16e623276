"""A short run of benchmarks/faults.py, and the real commands from end to end."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.broker import MOSQUITTO
from tests.small_disk import can_mount


def test_no_frame_or_alert_is_lost_to_kills_outages_or_a_full_disk(tmp_path):
    if not (MOSQUITTO and can_mount(tmp_path)):
        pytest.skip("needs mosquitto, unshare and user namespaces")
    command = [sys.executable, "-m", "benchmarks.faults", "--frames", "100", "--kills", "5", "--seed", "1"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    figures = json.loads(run.stdout)
    assert figures["frames reported"] >= 100
    assert len(figures["other faults"]) == 9


def test_a_killed_daemon_is_marked_offline(rig, broker):
    listener = broker.listen()
    daemon = rig.start("--camera", "sim", "--mqtt", broker.url)
    listener.wait_for("map")
    daemon.kill()
    assert listener.wait_for("available", 2) == ["online", "offline"]
