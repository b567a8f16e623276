"""A Unix socket that the members of the service's group may talk to."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.errors import InputError

_MAX_CLIENTS = 8


def connect(path: Path) -> socket.socket | None:
    """A link to whoever serves the socket, or None if nobody does."""
    try:
        if not path.is_socket():
            return None
        with _address(path) as address, socket.socket(socket.AF_UNIX) as link:
            link.connect(address)
            return link.dup()
    except ConnectionRefusedError:  # left by a process that was killed
        return None
    except PermissionError as error:
        raise InputError(f"no permission to use {path.parent}: join the group that owns it") from error


@contextmanager
def serving(path: Path, talk: Callable[[socket.socket], None]) -> Iterator[None]:
    """Calls `talk` with each client, on a thread of its own. Clients past the limit wait their turn."""
    if rival := connect(path):
        rival.close()
        raise InputError(f"another edge-capture is already serving {path}: stop it first")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            if path.is_socket():
                path.unlink()
            with _address(path) as address:
                listener.bind(address)
            path.chmod(0o660)
        except OSError as error:
            raise InputError(f"cannot listen on {path}: {error.strerror or error}") from error
        listener.listen()
        threading.Thread(target=_accept, args=(listener, talk), name=path.name, daemon=True).start()
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)  # wakes the thread that is accepting


def _accept(listener: socket.socket, talk: Callable[[socket.socket], None]) -> None:
    seats = threading.Semaphore(_MAX_CLIENTS)

    def attend(link: socket.socket) -> None:
        try:
            with link, suppress(OSError):  # a client may leave at any moment
                talk(link)
        finally:
            seats.release()

    with suppress(OSError):
        while seats.acquire():
            threading.Thread(target=attend, args=(listener.accept()[0],), daemon=True).start()


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """A socket's address may be only about 100 bytes long. Linux offers a short way to any folder."""
    if len(os.fsencode(path)) < 100:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
