import json

import pytest

from edge.records.health import Health
from tests.broker import RadioLink, until
from tests.scripted import Script, Switches, column, log_frames, open_pipeline, picture


def waiting(data):
    return column(data, "SELECT id FROM outbox ORDER BY number")


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_run_publishes_each_record_and_an_alert_for_the_cracked_one(tmp_path, broker, protocol):
    listener = broker.listen()
    records = log_frames(
        tmp_path, [picture(1), picture(2, crack_px=6)], broker.url, mqtt={"protocol": protocol}
    )
    assert listener.wait_for("map", 2) == records
    assert [alert["frame"] for alert in listener.payloads("alert")] == [records[1]["frame"]]
    assert {message.qos for message in listener.messages} == {1}
    assert listener.payloads("available") == waiting(tmp_path) == []


def test_after_an_outage_a_later_run_delivers_alerts_first(tmp_path, broker):
    broker.stop()
    with open_pipeline(tmp_path, broker.url, mqtt={"linger_s": 0.1}) as pipeline:
        ids = [
            pipeline.process(picture(seed, crack_px=seed % 2 * 6), "pier").record["frame"]
            for seed in range(6)
        ]
    assert pipeline.messages_left == 9
    listener = broker.start().listen()
    log_frames(tmp_path, [], broker.url)
    assert [record["frame"] for record in listener.wait_for("map", 6)] == ids
    assert [message.topic for message in listener.messages] == ["edge/rig/alert"] * 3 + ["edge/rig/map"] * 6


def test_messages_go_to_another_broker_only_when_told_to(tmp_path, broker, caplog):
    former, listener = "mqtt://former.invalid:1883", broker.listen()
    [record] = log_frames(tmp_path, [picture(1)], former, deliver=False)
    log_frames(tmp_path, [], broker.url)
    assert waiting(tmp_path) == [record["frame"]]
    assert f"1 message waiting for {former}" in caplog.text
    log_frames(tmp_path, [], broker.url, mqtt={"former_urls": ["MQTT://Former.invalid/"]})
    assert listener.wait_for("map") == [record]


def test_a_refusal_is_no_delivery_and_blocks_nothing(tmp_path, broker, caplog):
    acl = tmp_path / "acl"
    acl.write_text("topic read edge/#\ntopic write edge/+/map\n")
    listener = broker.start(f"acl_file {acl}").listen()
    [record] = log_frames(tmp_path, [picture(1, crack_px=6)], broker.url)
    assert listener.wait_for("map") == [record]
    assert column(tmp_path, "SELECT refusal FROM outbox") == ["Not authorized"]
    assert "refused a message" in caplog.text
    listener = broker.start().listen()
    log_frames(tmp_path, [], broker.url)
    assert listener.wait_for("alert")[0]["frame"] == record["frame"]
    assert waiting(tmp_path) == []


def test_a_record_is_thinned_to_the_limit_that_the_broker_announces(tmp_path, broker):
    listener = broker.start("max_packet_size 4000").listen()
    log_frames(tmp_path, [picture(1, crack_px=6)], broker.url, script=Script(copies=30))
    [published] = listener.wait_for("map")
    assert published["thinned"] and 0 < len(published["cracks"]) < published["crack_count"] == 30


@pytest.mark.parametrize(("limit", "protocol"), [("max_packet_size", "3.1.1"), ("message_size_limit", "5")])
def test_a_message_past_an_unannounced_limit_blocks_nothing(tmp_path, broker, limit, protocol):
    listener = broker.start(f"{limit} 4000").listen()
    options = {"script": Script(copies=30), "mqtt": {"protocol": protocol}}
    large, small = log_frames(tmp_path, [picture(1, crack_px=6), picture(2)], broker.url, **options)
    assert listener.wait_for("map")[0] == small
    assert waiting(tmp_path) == [large["frame"]]


def test_thousands_of_cracks_fit_in_one_message_and_stay_whole_in_the_log(tmp_path, broker):
    listener = broker.listen("edge/+/map")
    [record] = log_frames(tmp_path, [picture(1, crack_px=6)], broker.url, script=Script(copies=3000))
    [published] = listener.wait_for("map")
    assert 120_000 < len(listener.messages[0].payload) < 128_000
    assert (published["thinned"], published["crack_count"], record["thinned"]) == (True, 3000, False)
    paths = column(tmp_path, "SELECT paths_px FROM cracks")
    assert [json.loads(path) for path in paths] == [crack["paths_px"] for crack in record["cracks"]]


@pytest.mark.parametrize("direction", ["up", "down"])
def test_capture_goes_on_while_the_link_swallows_packets_and_nothing_is_lost(tmp_path, broker, direction):
    listener, radio = broker.listen(), RadioLink(broker)
    with open_pipeline(tmp_path, radio.url, mqtt={"keepalive_s": 1}) as pipeline:
        ids = [pipeline.process(picture(0), "pier").record["frame"]]
        until(lambda: not waiting(tmp_path))
        radio.swallowing = {direction}
        ids += [pipeline.process(picture(seed), "pier").record["frame"] for seed in range(1, 4)]
        until(lambda: radio.swallowed_bytes)
        assert waiting(tmp_path) == ids[1:]
        radio.swallowing = set()
    radio.close()
    assert pipeline.messages_left == 0
    until(lambda: {record["frame"] for record in listener.payloads("map")} == set(ids))


def test_the_service_announces_itself_again_after_a_broker_restart(tmp_path, broker):
    with open_pipeline(tmp_path, broker.url, controls=Switches()) as pipeline:
        pipeline.process(picture(1), "pier")
        pipeline.publish_state(Health(survey="pier", frames_done=1))
        broker.listen().wait_for("state")
        broker.start().listen().wait_for("state")
        listener = broker.listen()
        [state] = listener.wait_for("state")
        assert (state["sequence"], state["frames_done"], state["commands"]) == (1, 1, False)
        log_frames(tmp_path / "spot", [picture(2)], broker.url)
        listener.wait_for("map")
        assert listener.payloads("available") == ["online"]
    assert listener.wait_for("available", 2) == ["online", "offline"]


def test_the_service_delivers_what_a_spot_check_only_queued(tmp_path, broker):
    listener = broker.listen()
    with open_pipeline(tmp_path, broker.url, controls=Switches()):
        listener.wait_for("available")
        unreadable_login = {"username": "rig", "password_file": tmp_path / "absent"}
        records = log_frames(tmp_path, [picture(1)], broker.url, deliver=False, mqtt=unreadable_login)
        assert listener.wait_for("map") == records
