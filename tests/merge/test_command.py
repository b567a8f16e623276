"""edge-survey merge, and what it leaves in the log."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.known_survey import log_shots
from edge.records.scale import Scale
from edge.survey import merge as merging
from tests.merge.walls import Wall, crack, frame_counts, merge, row
from tests.scripted import column, edge_survey

KILLED_WHILE_WRITING = """
import os
from edge.cli.survey import main
from edge.store import merges
insert = merges.insert
merges.insert = lambda db, table, rows: os._exit(9) if table == "sightings" else insert(db, table, rows)
main()
"""


def names(surfaces):
    return {(found["id"], found["number"]) for surface in surfaces for found in surface["cracks"]}


def dump(data):
    with closing(sqlite3.connect(data / "log.db")) as db:
        return list(db.iterdump())


def test_ids_last_as_frames_arrive_and_pieces_grow_together(tmp_path):
    wall = Wall(crack(60, 110, 720), crack(100, 200, 100), crack(395, 200, 60))
    shots = wall.shots(row(5, step_px=130))
    shots[1].traces = shots[1].traces[:2]
    apart = merge(tmp_path, [shots[0], shots[4]])
    assert {number for _, number in names(apart)} == {1, 2, 3}
    (whole,) = merge(tmp_path, shots[1:4])
    assert {number for _, number in names([whole])} == {1, 2, 4}
    assert len(names([whole]) & names(apart)) == 2
    assert whole["id"] == apart[0]["id"]
    edge_survey("pull", "--data", tmp_path, tmp_path / "office")
    assert names(merge(tmp_path / "office")) == names([whole])


def test_ids_last_when_the_photographs_are_analysed_again(tmp_path):
    shots = Wall(crack(60, 110, 300), crack(100, 200, 100)).shots(row(2), scale=None)
    before = merge(tmp_path, shots)
    for shot in shots:
        shot.traces, shot.details = shot.traces[::-1], {"scale": Scale("given", 0.2)}
    after = merge(tmp_path, shots)
    assert set(before[0]["frames"]).isdisjoint(after[0]["frames"])
    for then, now in zip(before[0]["cracks"], after[0]["cracks"], strict=True):
        assert (now["id"], now["length_mm"]) == (then["id"], pytest.approx(then["length_px"] * 0.2, rel=0.05))


def test_a_merge_killed_while_it_writes_leaves_the_log_as_it_was(tmp_path):
    shots = Wall(crack(60, 110, 400)).shots(row(3))
    merge(tmp_path, shots[:2])
    log_shots(tmp_path, shots[2:], "wall")
    before = dump(tmp_path)
    line = [sys.executable, "-c", KILLED_WHILE_WRITING, "merge", "--data", tmp_path, "--survey", "wall"]
    assert subprocess.run(line).returncode == 9
    assert dump(tmp_path) == before


def test_the_operator_is_shown_the_cracks_and_what_to_retake(tmp_path):
    shots = Wall(crack(60, 110, 400)).shots(row(3, step_px=140))
    shots[2].unjudged = True
    (surface,) = merge(tmp_path, shots)
    said = edge_survey("merge", "--data", tmp_path, "--survey", "wall").stdout
    assert "Surface 1: 3 frames" in said and "C1: " in said and "Retake near 002.jpg" in said
    assert surface["coverage"] == pytest.approx(460 / 600, abs=0.06)

    mosaic = cv2.imread(surface["mosaic"]).astype(int)
    zoom = mosaic.shape[1] / surface["width_px"]
    on_the_crack, in_the_hole = surface["cracks"][0]["paths_px"][0][1], surface["holes"][0]["centre_px"]
    for (x, y), least_redness in (on_the_crack, 100), (np.subtract(in_the_hole, 20), 50):
        blue, _, red = mosaic[round(y * zoom), round(x * zoom)]
        assert red - blue > least_redness

    edge_survey("prune", "--data", tmp_path, "--survey", "wall", "--yes")
    assert not Path(surface["mosaic"]).exists()
    assert not column(tmp_path, "SELECT id FROM surfaces UNION SELECT id FROM merged_cracks")


def test_the_share_judged_is_printed_as_it_is_stored(tmp_path, monkeypatch):
    log_shots(tmp_path, Wall().shots(row(1)), "wall")
    monkeypatch.setattr("edge.survey.merge.surface.coverage", lambda _: (1000.0, 580.0, []))
    assert "58% judged" in edge_survey("merge", "--data", tmp_path, "--survey", "wall").stdout


@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:999])])
def test_a_lost_picture_parts_only_its_own_frame(tmp_path, harm):
    log_shots(tmp_path, Wall(crack(60, 110, 400)).shots(row(3)), "wall")
    picture = column(tmp_path, "SELECT picture FROM frames ORDER BY number")[2]
    harm(tmp_path / picture)
    surfaces = merge(tmp_path)
    assert frame_counts(surfaces) == [1, 2]
    assert Path(picture).name in surfaces[1]["apart_because"]
    assert len(surfaces[1]["cracks"]) == 1


def test_refusals_name_their_cause_and_create_nothing(tmp_path, monkeypatch):
    def refusal(survey):
        outcome = edge_survey("merge", "--data", tmp_path / "data", "--survey", survey)
        assert outcome.exit_code == 1
        return outcome.stderr

    assert "holds no log.db" in refusal("wall")
    assert not (tmp_path / "data").exists()
    log_shots(tmp_path / "data", Wall().shots(row(2)), "wall")
    assert "its surveys are: 'wall'" in refusal("pier")
    monkeypatch.setattr(merging, "MOST_FRAMES", 1)
    assert "past the limit of 1" in refusal("wall")
