"""Tells systemd that the daemon is alive, but only while each of its loops is."""

import logging
import os
import socket
import time

logger = logging.getLogger(__name__)


class Watchdog:
    def __init__(self, stall_s: float) -> None:
        self._stall_s = stall_s
        self._beats_s: dict[str, float] = {}
        self._stalled: list[str] = []
        self.period_s = min(1, int(os.environ.get("WATCHDOG_USEC", 0)) / 3e6 or 1)

    def beat(self, loop: str) -> None:
        self._beats_s[loop] = time.monotonic()

    def forget(self, loop: str) -> None:
        self._beats_s.pop(loop, None)

    def feed(self) -> None:
        """To be called every `period_s`."""
        stalled = [
            loop for loop, at_s in self._beats_s.copy().items() if time.monotonic() - at_s > self._stall_s
        ]
        if not stalled:
            notify("WATCHDOG=1")
        elif stalled != self._stalled:
            logger.error("%s has been stuck for %.0f s", " and ".join(stalled), self._stall_s)
        self._stalled = stalled


def notify(message: str) -> None:
    """Does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.setblocking(False)
            try:
                link.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
            except OSError as error:
                logger.debug("systemd did not take %s: %s", message, error)
