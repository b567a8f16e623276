"""Retrying more and more slowly, and saying so only when the cause changes."""

import logging
import time

logger = logging.getLogger(__name__)

_FIRST_S, _LONGEST_S = 0.5, 30


class BackOff:
    def __init__(self, what: str) -> None:
        self._what = what
        self._cause: str | None = None
        self._delay_s = self._retry_at_s = 0.0

    @property
    def waiting(self) -> bool:
        return time.monotonic() < self._retry_at_s

    def failed(self, error: Exception) -> None:
        if str(error) != self._cause:
            logger.error("%s; retrying", error)
        self._cause = str(error)
        self._delay_s = min(max(2 * self._delay_s, _FIRST_S), _LONGEST_S)
        self._retry_at_s = time.monotonic() + self._delay_s

    def succeeded(self) -> None:
        if self._cause:
            logger.warning("%s works again", self._what)
        self._cause, self._delay_s = None, 0
