import json
import threading
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlite_utils import Database

from edge.config.mqtt import MqttSettings
from edge.mqtt.broker import Broker
from edge.records.health import Health
from edge.records.severity import TABLES
from edge.store.log import Log
from edge.survey import collector
from edge.survey.gaps import Stream
from tests.broker import until
from tests.scripted import Script, Switches, column, edge_survey, log_frames, open_pipeline, picture
from tests.viewer.desk import Desk, findings, photo


@pytest.fixture
def collecting(tmp_path, broker, caplog, monkeypatch):
    """Collects into tmp_path/office for the length of a block, which gets the alerts."""
    monkeypatch.setattr(collector, "CHECK_GAPS_S", 0.1)
    caplog.set_level("INFO")

    @contextmanager
    def run(**mqtt):
        alerts, stopping = [], threading.Event()
        caplog.clear()
        with Log(tmp_path / "office") as log:
            work = collector.Collector(
                log, Broker(MqttSettings(url=broker.url, **mqtt)), TABLES, alerts.append
            )
            thread = threading.Thread(target=work.run, args=[stopping])
            thread.start()
            try:
                until(lambda: "Collecting" in caplog.text)
                yield alerts
            finally:
                stopping.set()
                thread.join()

    return run


def rows(data):
    query = "SELECT frames.record || coalesce(cracks.record || paths_px || widths_px, '') FROM frames"
    return column(data, f"{query} LEFT JOIN cracks ON frame_id = frames.id ORDER BY device, sequence")


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_fleet_is_logged_once_across_restarts(tmp_path, broker, collecting, protocol):
    with collecting(protocol=protocol) as alerts:
        [record] = log_frames(tmp_path / "a", [picture(1, crack_px=6)], broker.url, device="a")
        until(lambda: rows(tmp_path / "office"))
    twice = broker.listen()
    twice.publish("edge/a/map", record)
    twice.publish("edge/a/alert", alerts[0])
    log_frames(tmp_path / "b", [picture(2, crack_px=6), picture(3)], broker.url, device="b")
    with collecting(protocol=protocol) as later_alerts:
        until(lambda: len(rows(tmp_path / "office")) >= 3)
    assert rows(tmp_path / "office") == rows(tmp_path / "a") + rows(tmp_path / "b")
    assert [alert["device"] for alert in alerts + later_alerts] == ["a", "b"]
    assert column(tmp_path / "office", "SELECT DISTINCT picture FROM frames") == [None]


def test_what_the_broker_dropped_is_asked_for_again(tmp_path, broker, collecting, caplog):
    broker.start("max_queued_messages 5")
    with collecting():
        pass
    rig = tmp_path / "rig"
    log_frames(rig, [picture(seed, crack_px=seed // 59 * 6) for seed in range(60)], broker.url)
    with (
        collecting() as alerts,
        open_pipeline(rig, broker.url, controls=Switches(), mqtt={"commands": True}) as service,
    ):
        service.publish_state(Health(survey="pier"))
        until(lambda: "no gaps left" in caplog.text)
    assert "'rig': missing" in caplog.text
    assert rows(tmp_path / "office") == rows(rig)
    assert [alert["sequence"] for alert in alerts] == [60]


def test_an_alert_that_the_broker_dropped_is_raised_by_its_record(tmp_path, broker, collecting):
    [record] = log_frames(tmp_path / "rig", [picture(1, crack_px=6)])
    with collecting() as alerts:
        broker.listen("unused").publish("edge/rig/map", record)
        until(lambda: alerts)
    assert alerts == [json.loads(text) for text in column(tmp_path / "rig", "SELECT message FROM alerts")]


def test_frames_that_the_device_has_pruned_are_given_up(tmp_path, broker, collecting, caplog):
    rig = tmp_path / "rig"
    log_frames(rig, [picture(1), picture(2)], survey="old")
    log_frames(rig, [picture(3)])
    edge_survey("prune", "--data", rig, "--survey", "old", "--yes")
    with (
        collecting(),
        open_pipeline(rig, broker.url, controls=Switches(), mqtt={"commands": True}) as service,
    ):
        service.publish_state(Health(survey="pier"))
        until(lambda: "no longer has 2 frames (sequence 1-2)" in caplog.text)
    assert rows(tmp_path / "office") == rows(rig)


def test_without_commands_a_gap_is_only_reported(tmp_path, broker, collecting, caplog):
    listener = broker.listen()
    log_frames(tmp_path / "rig", [picture(1)])
    with collecting():
        log_frames(tmp_path / "rig", [picture(2)], broker.url)
        until(lambda: "missing 1 frame (sequence 1); enable its mqtt.commands" in caplog.text)
    assert listener.payloads("command") == []


def test_bad_messages_are_passed_over(tmp_path, broker, collecting, caplog):
    first, record = log_frames(tmp_path / "rig", [picture(1), picture(2, crack_px=6)])
    changes = [
        {"schema": 2},
        {"device": "other"},
        {"sequence": 2**70},
        {"new": float("nan")},
        {"cracks": [{}]},
    ]
    changes += [{"frame": first["frame"]}, {"cracks": [record["cracks"][0] | {"length_px": 10**30}]}]
    bad = [b"\xff", b"[" * 50_000, b" " * 200_000, *(json.dumps(record | change) for change in changes)]
    sender = broker.listen("unused")
    with collecting() as alerts:
        for payload in [first, *bad, record]:
            sender.publish("edge/rig/map", payload)
        until(lambda: alerts)
    assert caplog.text.count("Ignored a message") == len(bad)
    assert rows(tmp_path / "office") == rows(tmp_path / "rig")


def test_a_pull_completes_a_collected_frame(tmp_path, broker, collecting):
    rig, office = tmp_path / "rig", tmp_path / "office"
    with collecting():
        [record] = log_frames(rig, [picture(1, crack_px=6)], broker.url, script=Script(copies=500))
        until(lambda: column(office, "SELECT id FROM frames WHERE thinned"))
    edge_survey("pull", "--data", rig, office)
    assert rows(office) == rows(rig)
    assert column(office, "SELECT picture FROM frames") == [record["picture"]]


def test_the_offices_reviews_pass_to_a_photograph_that_the_rig_analyses_again(tmp_path, broker, collecting):
    rig, office = tmp_path / "rig", tmp_path / "office"
    with collecting():
        log_frames(rig, [photo(1, 4)], broker.url, script=Script("earlier"))
        until(lambda: rows(office))
        Desk(office).decide(findings(office)[0], "rejected")
        log_frames(rig, [photo(1, 4)], broker.url)
        until(lambda: len(rows(office)) == 2)
    assert [(found.number, found.review) for found in findings(office)] == [("F2-1", "rejected")]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sets(st.integers(1, 40)), min_size=1, max_size=4))
def test_gaps_are_exactly_the_numbers_not_received(arrivals):
    db, stream, received = Database(memory=True), Stream("rig", "log", highest=40), set()
    db.execute("CREATE TABLE ledger (device, log, sequence)")
    stream.look_for_gaps(db)
    assert stream.missing == []
    for arrival in arrivals:
        received |= arrival
        db.conn.executemany("INSERT INTO ledger VALUES ('rig', 'log', ?)", [[number] for number in arrival])
        stream.look_for_gaps(db)
        missing = [number for first, last in stream.missing for number in range(first, last + 1)]
        assert missing == sorted(set(range(1, 41)) - received)
    db.close()
