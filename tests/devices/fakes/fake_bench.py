"""The fakes run in other processes, so they take their faults from files and report to a file."""

import os
import time
from pathlib import Path

import numpy as np


def _file(name):
    return Path(os.environ["FAKE_BENCH"], name)


def fault():
    return _file("fault").read_text() if _file("fault").exists() else ""


def note(event):
    with _file("events").open("a") as events:
        events.write(f"{event}\n")


def obey_faults():
    """Hang or crash as native code does: deaf to signals, and with no clean-up."""
    if fault() == "hang":
        note("hanging")
        time.sleep(600)
    if fault() == "crash":
        os._exit(139)


def red_wall(exposure_us):
    """BGR, well exposed at 4000 µs."""
    texture = np.random.default_rng(0).integers(-12, 12, (448, 672, 1))
    return np.clip((np.array([80, 120, 180]) + texture) * exposure_us / 4000, 0, 255).astype(np.uint8)
