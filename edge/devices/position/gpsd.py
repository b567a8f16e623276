"""Fixes from gpsd."""

import json
import socket
import threading

from edge.config.rig import PositionSettings
from edge.devices.position.track import Track
from edge.records.position import geographic

_SILENCE_S = 10
_MAX_LINE_BYTES = 65_536


def follow_gpsd(settings: PositionSettings, track: Track, stop: threading.Event) -> None:
    """Feed the track until stopped. Raises if gpsd goes away or falls silent."""
    host, _, port = str(settings.gpsd).rpartition(":")
    with socket.create_connection((host, int(port)), _SILENCE_S) as link, link.makefile("rb") as lines:
        link.sendall(b'?WATCH={"enable":true,"json":true}\n')
        while not stop.is_set():
            line = lines.readline(_MAX_LINE_BYTES)
            if not line:
                raise ConnectionError("gpsd closed the connection")
            report = json.loads(line)
            if report.get("class") == "TPV":
                mode = report.get("mode", 0)
                altitude_m = report.get("altMSL", report.get("alt")) if mode >= 3 else None
                track.add(
                    "fix", geographic(report.get("lat"), report.get("lon"), altitude_m) if mode >= 2 else {}
                )
