"""From photographs to merged cracks, through both commands and the shipped model."""

import contextlib
import json
import os
import pty
import subprocess
import sys

import cv2
import numpy as np
import pytest

from edge.synthetic.cracks import grow_crack
from edge.synthetic.survey import Shake, photograph, plan_passes
from tests.merge.walls import Wall, lengths_mm, merge, row


def test_a_survey_gives_the_cracks_of_the_picture_it_was_cut_from(tmp_path):
    rng = np.random.default_rng(0)
    wall = Wall(*(grow_crack(rng, np.float32([150, y]), 0, 600, 6) for y in (170, 430)))
    (folder := tmp_path / "wall").mkdir()
    for number, homography in enumerate(plan_passes(wall.rng, (900, 600), (560, 420), 0.6, Shake())):
        grey = photograph(wall.rng, wall.grey, homography, (560, 420), Shake())
        cv2.imwrite(str(folder / f"{number:02}.jpg"), grey)
    cv2.imwrite(str(tmp_path / "uncut.png"), wall.grey)
    options = "--data", tmp_path / "data", "--mm-per-px", "0.1", "--config", os.devnull, "--json"
    line = [sys.executable, "-c", "from edge.cli.capture import main; main()", *options]
    subprocess.run([*line, folder], check=True, capture_output=True)
    uncut = json.loads(subprocess.check_output([*line, tmp_path / "uncut.png"]))["cracks"]
    (surface,) = merge(tmp_path / "data")
    assert len(surface["cracks"]) >= 2
    assert sum(lengths_mm(surface["cracks"])) == pytest.approx(sum(lengths_mm(uncut)), rel=0.1)


def test_a_terminal_shows_progress_and_stdout_holds_only_json(tmp_path):
    merge(tmp_path, Wall().shots(row(2)))
    screen, terminal = pty.openpty()
    line = [
        sys.executable,
        "-c",
        "from edge.cli.survey import main; main()",
        "merge",
        "--survey",
        "wall",
        "--json",
    ]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*line, "--data", tmp_path], stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as run:
        os.close(terminal)
        shown = b""
        with (
            os.fdopen(screen, "rb", buffering=0) as stream,
            contextlib.suppress(OSError),
        ):  # how a terminal ends
            while more := stream.read(4096):
                shown += more
        assert len(json.load(run.stdout)["surfaces"]) == 1
    assert b"Reading" in shown and b"Blending" in shown and b"%" in shown
