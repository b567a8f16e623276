"""Rejecting a site's false findings once makes the next survey better."""

import pytest

from edge.config.gate import GateSettings
from edge.vision.inspector import Inspector
from tests.calibration.test_model_commands import calibrate, wall
from tests.scripted import log_frames
from tests.viewer.desk import Desk, findings, frame_of, photo


def site(seeds):
    """Open cracks, and sealed ones that this site's engineer does not count."""
    return [frame_of(wall(seed, 3)[0], "open") for seed in seeds] + [
        frame_of(wall(seed + 50, 14, darkness=0.5)[0], "sealed") for seed in seeds
    ]


def test_the_next_survey_loses_what_was_rejected_and_keeps_what_was_confirmed(tmp_path):
    data, model = tmp_path / "data", tmp_path / "model"
    records = log_frames(data, site(range(15)), script=Inspector(None, GateSettings()))
    desk = Desk(data)
    for crack in findings(data):
        desk.decide(crack, "confirmed" if crack.source == "open" else "rejected")
    (data / records[0]["picture"]).unlink()
    result = calibrate("adapt", "--data", data, "--out", model, "--json")
    assert result["helped"] and result["after"]["false_alarms"] < result["before"]["false_alarms"] / 3

    log_frames(data, site(range(100, 105)), survey="next", script=Inspector(model, GateSettings()))
    found = [source for source, _ in {(crack.source, crack.frame_id) for crack in findings(data, "next")}]
    assert found.count("open") == 5 and found.count("sealed") <= 1


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [([], 1, "0 examples of cracks"), (["--survey", "peer"], 1, "'pier'")],
)
def test_rejections_alone_make_no_model(tmp_path, arguments, status, cause):
    log_frames(tmp_path, [photo(seed, 4) for seed in range(6)])
    for crack in findings(tmp_path):
        Desk(tmp_path).decide(crack, "rejected")
    assert cause in calibrate(
        "adapt", "--data", tmp_path, *arguments, "--out", tmp_path / "out", status=status
    )
    assert not (tmp_path / "out").exists()
