"""One frame for an operator: from the camera, or from the daemon if that has the camera."""

import json
import socket
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from edge.config import Config
from edge.daemon.photographer import open_photographer
from edge.devices.local_socket import connect, serving
from edge.errors import InputError
from edge.pictures import decode_frame
from edge.records.frame import Frame
from edge.store.backlog import details_of, with_details

SOCKET_NAME = "camera.sock"
_MAX_LINE_BYTES = 65_536


def take_one(config: Config) -> Frame:
    """The frame as it will be kept. Raises InputError if the camera gives none."""
    if link := connect(config.data / SOCKET_NAME):
        with link:
            return _borrow(link, config)
    with open_photographer(config) as photographer:
        photographer.camera.open()
        if config.position.has_source:
            time.sleep(config.position.max_age_s)  # long enough for any live source to speak
        patience_s = config.camera.timeout_s + (
            config.trigger.interval_s if config.camera.name == "video" else 0
        )
        frame = photographer.take(patience_s)
    return replace(frame, grey=decode_frame(frame.original, frame.source).grey)


def daemon_is_running(config: Config) -> bool:
    link = connect(config.data / SOCKET_NAME)
    with link or nullcontext():
        return link is not None


def lending_camera(
    config: Config, take: Callable[[], Frame], keep: Callable[[Frame], None]
) -> AbstractContextManager[None]:
    """The daemon's side. A client sends its camera's name, and gets a line of JSON and then the picture."""

    def talk(link: socket.socket) -> None:
        link.settimeout(config.camera.timeout_s)
        with link.makefile("rb") as lines:
            wanted = lines.readline(_MAX_LINE_BYTES).strip().decode(errors="replace")
        if not wanted:
            return
        try:
            if wanted != config.camera.name:
                raise InputError(f"its camera is {config.camera.name}; give another --data to use {wanted}")
            frame = take()
        except InputError as error:
            link.sendall(json.dumps({"error": str(error)}).encode() + b"\n")
            return
        try:
            link.sendall(json.dumps({"details": details_of(frame)}).encode() + b"\n" + frame.original)
        except OSError:  # the operator gave up
            keep(frame)

    return serving(config.data / SOCKET_NAME, talk)


def _borrow(link: socket.socket, config: Config) -> Frame:
    link.settimeout(config.watchdog.stall_s)
    try:
        link.sendall(f"{config.camera.name}\n".encode())
        with link.makefile("rb") as stream:
            reply, picture = json.loads(stream.readline(_MAX_LINE_BYTES)), stream.read()
    except (OSError, ValueError) as error:
        raise InputError("the service has the camera, but did not answer: try again") from error
    if "error" in reply:
        raise InputError(f"the service could not take a frame: {reply['error']}")
    return with_details(decode_frame(picture, "the service's frame"), reply["details"])
