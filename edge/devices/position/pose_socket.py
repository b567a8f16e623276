"""Pose, chainage and range as JSON lines on a local socket, for robots without GPS."""

import logging
import socket
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from edge.devices.local_socket import serving
from edge.devices.position.track import KINDS, Track
from edge.records.position import geographic

logger = logging.getLogger(__name__)

_MAX_LINE_BYTES = 4096
_LINE = TypeAdapter(dict[str, float | None])
_KEYS = [key for keys in KINDS.values() for key in keys]


def serve_poses(path: Path, track: Track) -> AbstractContextManager[None]:
    def talk(link: socket.socket) -> None:
        complained = False
        with link.makefile("rb") as lines:
            while line := lines.readline(_MAX_LINE_BYTES):
                try:
                    if line.strip():
                        _add(track, _LINE.validate_json(line))
                except ValueError as error:
                    if not complained:  # once a client, since they repeat themselves many times a second
                        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
                        logger.warning("%s: ignoring lines like %r: %s", path, line[:200], cause)
                    complained = True

    return serving(path, talk)


def _add(track: Track, line: dict[str, float | None]) -> None:
    if unknown := line.keys() - _KEYS:  # most likely another unit
        raise ValueError(f"unknown key {min(unknown)!r}; the keys are {', '.join(_KEYS)}")
    for kind, keys in KINDS.items():
        if line.keys().isdisjoint(keys):
            continue
        reading = {key: value for key in keys if (value := line.get(key)) is not None}
        if kind == "fix":
            reading = geographic(line.get("latitude"), line.get("longitude"), line.get("altitude_m"))
        if kind == "range" and reading.get("range_mm", 0) <= 0:
            reading = {}
        track.add(kind, reading)
