"""Position, attitude and range from an autopilot, through pymavlink."""

import math
import os
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from edge.config.rig import PositionSettings
from edge.devices.position.track import Track
from edge.errors import InputError
from edge.records.position import geographic

_WANTED = {"GPS_RAW_INT": 24, "ATTITUDE": 30, "GLOBAL_POSITION_INT": 33, "DISTANCE_SENSOR": 132}
_SET_MESSAGE_INTERVAL = 511
_INTERVAL_US = 100_000
_ASK_AGAIN_S = 10  # an autopilot forgets when it restarts
_NOT_AN_AUTOPILOT = 8
_ONBOARD_COMPUTER = 191
_FIX_2D = 2


def follow_mavlink(settings: PositionSettings, track: Track, stop: threading.Event) -> None:
    """Feed the track until stopped. Raises if the link cannot be opened."""
    asked_at_s, has_fix, autopilot = -math.inf, True, None
    with closing(_connect(settings)) as link:
        while not stop.is_set():
            message = link.recv_msg()
            if message is None:
                link.select(0.5)
                continue
            kind, sender = message.get_type(), message.get_srcSystem()
            if autopilot not in (None, sender):  # another vehicle on the same network
                continue
            if kind == "HEARTBEAT" and message.autopilot != _NOT_AN_AUTOPILOT:
                autopilot = sender
                if time.monotonic() - asked_at_s > _ASK_AGAIN_S:
                    asked_at_s = time.monotonic()
                    _ask_for_messages(link, sender, message.get_srcComponent())
            elif kind == "GPS_RAW_INT":  # positions keep coming without a fix, and do not say so
                has_fix = message.fix_type >= _FIX_2D
            elif kind == "GLOBAL_POSITION_INT":
                fix = geographic(message.lat / 1e7, message.lon / 1e7, message.alt / 1000)
                track.add("fix", fix if has_fix else {})
            elif kind == "ATTITUDE":
                angles = {"roll_deg": message.roll, "pitch_deg": message.pitch, "yaw_deg": message.yaw}
                track.add("attitude", {key: round(math.degrees(angle), 2) for key, angle in angles.items()})
            elif kind == "DISTANCE_SENSOR" and message.orientation == settings.mavlink_range_orientation:
                valid = message.min_distance < message.current_distance < message.max_distance
                track.add("range", {"range_mm": message.current_distance * 10} if valid else {})


def _connect(settings: PositionSettings) -> Any:
    address = str(settings.mavlink)
    if address.startswith("/") and not Path(address).is_char_device():
        raise InputError("no such serial port: check its cable and name")
    os.environ["MAVLINK20"] = "1"
    try:
        from pymavlink import mavutil
    except ImportError as error:
        raise InputError("pymavlink is missing: install edge-capture's mavlink extra") from error
    return mavutil.mavlink_connection(address, baud=settings.mavlink_baud, source_component=_ONBOARD_COMPUTER)


def _ask_for_messages(link: Any, system: int, component: int) -> None:
    for message_id in _WANTED.values():
        link.mav.command_long_send(
            system, component, _SET_MESSAGE_INTERVAL, 0, message_id, _INTERVAL_US, *[0] * 5
        )
