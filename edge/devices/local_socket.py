"""A Unix socket that the members of the service's group may talk to."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.errors import InputError

_MAX_CLIENTS = 8


def connect(path: Path) -> socket.socket | None:
    """A link to whoever serves the socket, or None if nobody does."""
    if not path.is_socket():
        return None
    link = socket.socket(socket.AF_UNIX)
    try:
        link.connect(str(path))
    except OSError as error:
        link.close()
        if isinstance(error, ConnectionRefusedError):  # left by a process that was killed
            return None
        raise InputError(f"cannot reach {path} ({error.strerror}): join the group that owns it") from error
    return link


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
            listener.bind(str(path))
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
