"""Fixtures for running `edge-capture`, and for the fake hardware it runs on."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from edge.config import load_config

ROOT = Path(__file__).parents[1]
FAKES = ROOT / "tests/devices/fakes"
# A test run in the background would pass on its deafness to Ctrl-C.
PROGRAM = """
import signal
from edge.cli.capture import main
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
SMALL_SIM = "[sim]\nwidth_px = 672\nheight_px = 448\ncracks = 1\n"
TWO_ARMS = """
[gpio]
pin_factory = "recording"
[lights.arms]
north = { red = 5, green = 6 }
south = { red = 20, green = 21 }
"""


class Bench:
    """Sets the fakes' faults, and reads what they did."""

    def __init__(self, folder):
        self._folder = folder

    def fault(self, name):
        (self._folder / "next").write_text(name)
        (self._folder / "next").replace(self._folder / "fault")

    @property
    def events(self):
        path = self._folder / "events"
        return path.read_text().splitlines() if path.exists() else []

    def high_pins(self, until_event=None):
        events = self.events[: self.events.index(until_event) if until_event else None]
        levels = dict(event.split() for event in events if event.startswith("GPIO"))
        return {int(pin[4:]) for pin, level in levels.items() if level == "high"}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    (tmp_path / "bench").mkdir()
    monkeypatch.syspath_prepend(FAKES)
    monkeypatch.setenv("PYTHONPATH", str(FAKES), prepend=os.pathsep)
    monkeypatch.setenv("FAKE_BENCH", str(tmp_path / "bench"))
    return Bench(tmp_path / "bench")


class Rig:
    """A config file and a data folder, and `edge-capture` run on them."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.data = folder, folder / "data"
        self.config_path = folder / "config.toml"
        self._flags = ["--config", str(self.config_path), "--data", str(self.data)]
        self.processes = []
        self.configure(SMALL_SIM)

    def configure(self, *tables):
        self.config_path.write_text("\n".join(tables))
        return self

    @property
    def config(self):
        return load_config(self.config_path, {"data": self.data})

    def run(self, *arguments):
        from edge.cli.capture import main

        return CliRunner().invoke(main, [*self._flags, *map(str, arguments)], catch_exceptions=False)

    def records(self, *arguments):
        result = self.run("--json", *arguments)
        assert result.exit_code == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    def start(self, *arguments, **environment):
        """As a process of its own, printing records to `printed` and the rest to `said`."""
        command = [sys.executable, "-c", PROGRAM, "--json", *self._flags]
        with (self.folder / "stdout").open("w") as out, (self.folder / "stderr").open("w") as err:
            command += map(str, arguments)
            self.processes.append(
                subprocess.Popen(command, stdout=out, stderr=err, env=os.environ | environment)
            )
        return self.processes[-1]

    @property
    def printed(self):
        return [json.loads(line) for line in (self.folder / "stdout").read_text().split("\n")[:-1]]

    @property
    def said(self):
        return (self.folder / "stderr").read_text()

    @contextmanager
    def log_locked(self):
        with closing(sqlite3.connect(self.data / "log.db", timeout=30)) as log:
            log.execute("BEGIN IMMEDIATE")
            yield

    def count(self, table):
        if not (self.data / "log.db").exists():
            return 0
        with closing(sqlite3.connect(self.data / "log.db")) as log:
            return log.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path / "rig")
    yield rig
    for process in rig.processes:
        process.kill()
        process.wait()
