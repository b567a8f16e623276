"""What a running daemon does for another `edge-capture`, which cannot reach its devices or credentials.

A request is one word on a socket in the data folder. The answer is a line of JSON, then any picture.
"""

import json
import logging
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from edge.config import Config
from edge.devices.local_socket import connect, serving
from edge.devices.position.track import Reading, Track
from edge.errors import InputError, UsageError
from edge.mqtt.connection import check_broker
from edge.pictures import decode_frame
from edge.records.frame import Frame
from edge.store.backlog import details_of, with_details

logger = logging.getLogger(__name__)

SOCKET_NAME = "daemon.sock"
_MAX_LINE_BYTES = 65_536


@dataclass(frozen=True)
class Description:
    camera: str | None
    broker: str | None
    position: Reading


def describe_daemon(config: Config) -> Description | None:
    """None if no daemon runs in this data folder."""
    answer = _ask(config, b"describe")
    return Description(**answer[0]) if answer else None


def borrow_frame(config: Config) -> Frame:
    """A new frame, which the daemon does not log itself."""
    if answer := _ask(config, b"frame"):
        return with_details(decode_frame(answer[1], "the service's frame"), answer[0])
    raise InputError("the service has just stopped: try again")


def check_daemons_broker(config: Config) -> None:
    if not _ask(config, b"broker"):
        check_broker(config.mqtt)


@contextmanager
def open_desk(
    config: Config, track: Track, take: Callable[[], Frame], keep: Callable[[Frame], None]
) -> Iterator[None]:
    def talk(link: socket.socket) -> None:
        def answer(fields: dict[str, Any], picture: bytes = b"") -> None:
            link.sendall(json.dumps(fields).encode() + b"\n" + picture)

        link.settimeout(config.watchdog.stall_s)
        try:
            match link.recv(_MAX_LINE_BYTES):
                case b"describe":
                    answer(
                        asdict(Description(config.camera.name, config.mqtt.url, track.at(time.monotonic())))
                    )
                case b"broker":
                    check_broker(config.mqtt)
                    answer({})
                case b"frame":
                    frame = take()
                    try:
                        answer(details_of(frame), frame.original)
                    except OSError:  # the operator gave up
                        keep(frame)
        except (InputError, UsageError) as error:
            answer({"error": str(error)})

    with ExitStack() as stack:
        try:
            stack.enter_context(serving(config.data / SOCKET_NAME, talk))
        except InputError as error:  # a FAT disk, say, holds no sockets
            logger.warning("%s; spot checks will need the service stopped", error)
        yield


def _ask(config: Config, request: bytes) -> tuple[dict[str, Any], bytes] | None:
    link = connect(config.data / SOCKET_NAME)
    if link is None:
        return None
    try:
        with link, link.makefile("rb") as stream:
            link.settimeout(config.watchdog.stall_s)
            link.sendall(request)
            fields, picture = json.loads(stream.readline(_MAX_LINE_BYTES)), stream.read()
    except (OSError, ValueError) as error:
        raise InputError(f"the service in {config.data} did not answer: try again") from error
    if "error" in fields:
        raise InputError(f"the service says: {fields['error']}")
    return fields, picture
