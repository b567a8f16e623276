"""Run the daemon on simulated 20 MP frames with a real broker, and watch what it holds. Linux only.

python -m benchmarks.daemon [--frames 1000] [--pixel-format BayerRG8]

Needs mosquitto, and 5 MB of temporary disk a frame.
"""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from tests.broker import Mosquitto

WARM_UP_FRAMES = 50
QUIET_S, PATIENCE_S = 20, 120
CONFIG = """
device = "bench"
data = "{folder}/data"
camera = {{ name = "sim", pixel_format = "{pixel_format}" }}
trigger.interval_s = {interval_s}
mqtt = {{ url = "{url}", commands = true }}
sim = {{ width_px = {width_px}, height_px = {height_px}, frames_per_scene = 25 }}
"""


class Usage(NamedTuple):
    resident_mb: float
    peak_mb: float
    threads: int
    files: int
    cpu_s: float


def usage(pid):
    """Summed over the daemon and its children, the camera's process among them."""
    process = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
    own = Usage(
        *(int(status[key].split()[0]) * 1024 / 1e6 for key in ("VmRSS", "VmHWM")),
        int(status["Threads"]),
        len(list((process / "fd").iterdir())),
        sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
    )
    children = [child for task in process.glob("task/*/children") for child in task.read_text().split()]
    return Usage(*map(sum, zip(own, *map(usage, children), strict=True)))


def show(label, figures):
    print(f"{label:<28}{figures}", flush=True)


def command(listener, name):
    listener.publish("edge/bench/command", {"id": uuid.uuid4().hex, "command": name})


def follow(daemon):
    """A queue of the seconds from each frame's exposure to its printing, which follows its commit."""

    def read():
        for line in daemon.stdout:
            printed_s, exposed_at = time.time(), json.loads(line)["captured_at"].replace("Z", "+00:00")
            delays_s.put(printed_s - datetime.fromisoformat(exposed_at).timestamp())

    delays_s = queue.SimpleQueue()
    threading.Thread(target=read, daemon=True).start()
    return delays_s


def report_growth(samples):
    settled = samples[min(WARM_UP_FRAMES, len(samples) // 2) :]
    window = max(1, len(settled) // 10)
    early, late = settled[:window], settled[-window:]
    before_mb, after_mb = (median(sample.resident_mb for sample in part) for part in (early, late))
    show(f"memory, median of {window}", f"{before_mb:.0f} MB once warm, {after_mb:.0f} MB at the end")
    show("memory, sum of the peaks", f"{samples[-1].peak_mb:.0f} MB")
    for name in ("threads", "files"):
        before, after = (max(getattr(sample, name) for sample in part) for part in (early, late))
        show(name, f"{before} once warm, {after} at the end")


def measure(daemon, listener, frames, idle_s):
    samples, started_s, delays_s = [], time.monotonic(), follow(daemon)
    for _ in range(frames):
        delays_s.get(timeout=PATIENCE_S)
        samples.append(usage(daemon.pid))
    elapsed_s = time.monotonic() - started_s
    show(f"{frames} frames", f"{elapsed_s:.0f} s; {samples[-1].cpu_s / frames:.2f} s of CPU each")
    report_growth(samples)

    command(listener, "pause")
    with suppress(queue.Empty):
        while True:  # the backlog
            delays_s.get(timeout=QUIET_S)
    latencies_s = []
    for _ in range(min(frames, 20)):
        command(listener, "capture")
        latencies_s.append(delays_s.get(timeout=PATIENCE_S))
    show("exposure to committed row", f"median {median(latencies_s):.2f} s, worst {max(latencies_s):.2f} s")

    time.sleep(2)
    cpu_s = usage(daemon.pid).cpu_s
    time.sleep(idle_s)
    show("idle", f"{(usage(daemon.pid).cpu_s - cpu_s) / idle_s:.2%} of a core")
    state = listener.payloads("state")[-1]
    show(
        "done, waiting, missed",
        f"{state['frames_done']}, {state['frames_waiting']}, {state['missed_triggers']}",
    )

    command(listener, "resume")
    delays_s.get(timeout=PATIENCE_S)
    started_s = time.monotonic()
    daemon.terminate()
    daemon.wait()
    show("SIGTERM while capturing", f"exit {daemon.returncode} after {time.monotonic() - started_s:.1f} s")


@click.command()
@click.option("--frames", default=1000)
@click.option("--interval-s", default=0.5)
@click.option("--idle-s", default=30.0)
@click.option("--pixel-format", default="Mono8")
@click.option("--width-px", default=5472)
@click.option("--height-px", default=3648)
def main(frames, idle_s, **settings):
    with tempfile.TemporaryDirectory() as folder:
        broker = Mosquitto(Path(folder, "broker")).start()
        config = Path(folder, "config.toml")
        config.write_text(CONFIG.format(folder=folder, url=broker.url, **settings))
        program = Path(sys.executable).with_name("edge-capture")
        daemon = subprocess.Popen([program, "--config", config, "--json"], stdout=subprocess.PIPE)
        try:
            measure(daemon, broker.listen("edge/+/state"), frames, idle_s)
        finally:
            daemon.kill()
            broker.stop()


if __name__ == "__main__":
    main()
