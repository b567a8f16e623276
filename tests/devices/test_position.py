"""Each source over a real local connection."""

import json
import math
import socket
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from pymavlink.dialects.v20 import common as mavlink

from edge.config.rig import PositionSettings
from edge.devices.local_socket import connect
from edge.devices.position import track_position
from edge.devices.position.track import Track, place_m
from tests.broker import until


def now(track):
    return track.at(time.monotonic())


def test_a_frame_gets_the_position_between_two_readings():
    track = Track(max_age_s=1.5)
    for at_s, chainage_m, yaw_deg in [(10, 5, 170), (11, 4, -170)]:
        track.add("chainage", {"chainage_m": chainage_m}, at_s)
        track.add("attitude", {"yaw_deg": yaw_deg}, at_s)
    track.add("range", {"range_mm": 250}, 5)
    assert track.at(10.25) == {"chainage_m": 4.75, "yaw_deg": 175}
    assert track.at(12) == {"chainage_m": 4, "yaw_deg": -170}
    assert track.at(13) == {}


@settings(derandomize=True)
@given(st.floats(-80, 80), st.floats(-180, 180))
def test_distances_between_fixes_are_metres(latitude, longitude):
    def metres_to(north_deg, east_deg):
        fixes = [(latitude, longitude), (latitude + north_deg, longitude + east_deg)]
        return math.dist(*(place_m({"latitude": a, "longitude": b})[1] for a, b in fixes))

    assert metres_to(1e-5, 0) == pytest.approx(1.112, abs=0.002)
    assert metres_to(0, 1e-5) == pytest.approx(1.112 * math.cos(math.radians(latitude)), abs=0.002)


def test_the_pose_socket_takes_json_lines_and_survives_bad_ones(rig, caplog):
    path = rig.folder / "pose.sock"
    with track_position(PositionSettings(socket=path, max_age_s=30)) as track, connect(path) as link:
        link.sendall(b'{"range_m": 0.3}\nnonsense\n[1]\n\n{"chainage_m": 12.5, "range_mm": 260}\r\n')
        until(lambda: now(track) == {"chainage_m": 12.5, "range_mm": 260})
        link.sendall(b'{"range_mm": Infinity, "latitude": 0, "longitude": 0, "x_m": -1}\n')
        until(lambda: now(track) == {"chainage_m": 12.5, "x_m": -1})
    assert len(caplog.records) == 1
    assert "unknown key 'range_m'" in caplog.text
    assert not path.exists()


def test_gpsd_is_followed_through_a_lost_fix_and_a_restart():
    fix = {"class": "TPV", "mode": 3, "lat": 55.5, "lon": -4.25, "altMSL": 20}
    with socket.create_server(("127.0.0.1", 0)) as gpsd:
        gpsd.settimeout(60)
        with track_position(
            PositionSettings(gpsd=f"127.0.0.1:{gpsd.getsockname()[1]}", max_age_s=30)
        ) as track:
            for _ in range(2):
                with gpsd.accept()[0] as link:
                    assert link.recv(99).startswith(b'?WATCH={"enable":true,"json":true}')
                    link.sendall(f'{{"class":"VERSION"}}\r\n{json.dumps(fix)}\r\n'.encode())
                    until(lambda: now(track) == {"latitude": 55.5, "longitude": -4.25, "altitude_m": 20})
                    link.sendall(f"{json.dumps(fix | {'mode': 1})}\r\n".encode())
                    until(lambda: now(track) == {})


@pytest.mark.parametrize(("recovered_s", "warnings"), [(1000, 1), (0, 2)])
def test_a_second_outage_is_logged_once_the_source_had_recovered(monkeypatch, caplog, recovered_s, warnings):
    monkeypatch.setattr("edge.devices.position._RECOVERED_S", recovered_s)
    monkeypatch.setattr("edge.devices.position._RECONNECT_S", 0.01)
    with socket.create_server(("127.0.0.1", 0)) as gpsd:
        address = f"127.0.0.1:{gpsd.getsockname()[1]}"
        with track_position(PositionSettings(gpsd=address)):
            for _ in range(2):
                with gpsd.accept()[0] as link:
                    link.recv(99)
            with gpsd.accept()[0]:
                assert caplog.text.count(f"{address}: gpsd closed the connection") == warnings


def test_mavlink_gives_position_attitude_and_the_chosen_rangefinder():
    codec = mavlink.MAVLink(None, srcSystem=1, srcComponent=1)
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    source = PositionSettings(mavlink=f"udpin:127.0.0.1:{port}", mavlink_range_orientation=0, max_age_s=30)

    def hears(fix_type, range_cm, expected):
        for message in [
            codec.heartbeat_encode(2, 3, 0, 0, 4),
            codec.gps_raw_int_encode(0, fix_type, *[0] * 8),
            codec.global_position_int_encode(0, 555_000_000, -42_500_000, 20_000, 9000, 0, 0, 0, 0),
            codec.attitude_encode(0, 0, 0, math.pi / 2, 0, 0, 0),
            codec.distance_sensor_encode(0, 10, 400, range_cm, 0, 0, 0, 0),
            codec.distance_sensor_encode(0, 10, 4000, 900, 0, 1, 25, 0),  # the altimeter
        ]:
            autopilot.sendto(message.pack(codec), ("127.0.0.1", port))
        time.sleep(0.05)
        return now(track) == expected | {"roll_deg": 0, "pitch_deg": 0, "yaw_deg": 90}

    with track_position(source) as track, socket.socket(type=socket.SOCK_DGRAM) as autopilot:
        until(lambda: hears(3, 30, {"latitude": 55.5, "longitude": -4.25, "altitude_m": 20, "range_mm": 300}))
        until(lambda: hears(1, 400, {}))
        autopilot.settimeout(60)
        requests = [codec.parse_buffer(autopilot.recv(999))[0] for _ in range(4)]
    assert {(request.command, request.param1) for request in requests} == {
        (511, n) for n in (24, 30, 33, 132)
    }


@pytest.mark.parametrize("address", ["flight.elf", "/opt/bin/autopilot", "/dev/shm/a.elf", "/dev/../bin/a"])
def test_a_mavlink_address_cannot_name_a_program(address):
    with pytest.raises(ValidationError):
        PositionSettings(mavlink=address)
