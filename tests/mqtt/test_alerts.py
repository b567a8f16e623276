import json

import pytest

from edge.errors import UsageError
from edge.records.scale import Scale
from tests.scripted import Script, Switches, column, log_frames, open_pipeline, picture

STRICT = {"min_width_mm": 5, "min_length_mm": 500, "min_severity": "CS3"}


def alerts_in(data):
    return [json.loads(message) for message in column(data, "SELECT message FROM alerts ORDER BY rowid")]


def crack(mm_per_px=None, crack_px=6, length_px=150, uncertainty=0.0):
    return picture(1, crack_px, length_px, scale=mm_per_px and Scale("given", mm_per_px, uncertainty))


@pytest.mark.parametrize(
    ("frame", "confidence", "limits", "alerts"),
    [
        (crack(), 0.95, {}, True),
        (crack(), 0.3, {}, False),
        (crack(length_px=30), 0.95, {}, False),
        (crack(), 0.95, STRICT, True),
        (crack(0.1), 0.95, {"min_width_mm": 0.4, "min_length_mm": 10, "min_severity": "CS2"}, True),
        (crack(0.1), 0.95, {"min_width_mm": 0.9}, False),
        (crack(0.1), 0.95, {"min_length_mm": 20}, False),
        (crack(0.1), 0.95, {"min_severity": "CS3"}, False),
        (crack(0.19, uncertainty=0.25), 0.95, {"min_severity": "CS3"}, True),
        (crack(0.1, uncertainty=0.25), 0.95, {"min_width_mm": 0.7}, True),
    ],
)
def test_limits_hold_back_the_alert_but_never_the_mark(tmp_path, frame, confidence, limits, alerts):
    [record] = log_frames(tmp_path, [frame], script=Script(confidence=confidence), alerts=limits)
    assert record["verdict"] == "cracked"
    assert [alert["crack"] for alert in alerts_in(tmp_path)] == [record["cracks"][0]["id"]] * alerts


def test_an_alert_gives_the_width_that_its_grade_goes_by(tmp_path):
    frame = crack(0.2, crack_px=4)
    frame.grey[97:107, 60:120] = 40
    [record] = log_frames(tmp_path, [frame])
    [found], [alert] = record["cracks"], alerts_in(tmp_path)
    assert found["width_mm"] < 1.27 < found["max_width_mm"]
    assert f"{found['max_width_mm']:.2f} ±" in alert["text"] and "CS3" in alert["text"]


def test_a_grade_that_the_table_lacks_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"'CS4'.*CS1, CS2, CS3"):
        open_pipeline(tmp_path, alerts={"min_severity": "CS4"})


def test_a_rig_alerts_once_each_time_it_goes_blind(tmp_path):
    with open_pipeline(tmp_path, controls=Switches(), alerts={"blind_after_frames": 3}) as pipeline:
        for seed, mark in enumerate("??.?????.???"):
            pipeline.process(picture(seed, dark=mark == "?"), "pier")
    alerts = alerts_in(tmp_path)
    assert [(alert["kind"], alert["sequence"]) for alert in alerts] == [("blind", 6), ("blind", 12)]
    assert "too dark" in alerts[0]["text"]
