"""The line between a `Camera` and its process."""

import pickle
import socket
from typing import Any


class Channel:
    """Streams objects. A multiprocessing pipe copies each several times, and cannot time out midway."""

    def __init__(self, link: socket.socket) -> None:
        self._link = link
        self._incoming = link.makefile("rb")

    def send(self, message: object) -> None:
        with self._link.makefile("wb") as outgoing:
            pickle.dump(message, outgoing, protocol=5)

    def receive(self, timeout_s: float | None = None) -> Any:
        """Raises TimeoutError after this much silence, and EOFError if the other end has gone."""
        self._link.settimeout(timeout_s)
        try:
            return pickle.load(self._incoming)
        except (ConnectionError, pickle.UnpicklingError, ValueError) as error:
            raise EOFError from error

    def close(self) -> None:
        self._incoming.close()
        self._link.close()
