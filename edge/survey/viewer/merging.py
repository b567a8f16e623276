"""Runs a merge in the background, while the page goes on showing the log."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from edge.config import Config
from edge.errors import InputError, UsageError
from edge.store.log import Log
from edge.store.merges import drawings_folder

T = TypeVar("T")


class Merging:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._busy = threading.Lock()
        self._progress, self._error, self._failures = "", "", 0

    @property
    def status(self) -> dict[str, Any]:
        running = self._busy.locked()
        return {
            "running": running,
            "progress": self._progress,
            "error": self._error,
            "failures": self._failures,
        }

    def start(self, survey: str) -> None:
        if not self._busy.acquire(blocking=False):
            raise InputError("a merge is already running")
        self._progress = "starting"
        threading.Thread(target=self._run, args=[survey], daemon=True).start()  # a merge is safe to cut short

    def _run(self, survey: str) -> None:
        try:
            from edge.survey.merge import merge_survey
            from edge.survey.merge.drawing import save_mosaics

            with Log(self._config.data) as log:
                surfaces = merge_survey(log, survey, self._config.severity, self._track)
            save_mosaics(surfaces, drawings_folder(self._config.data, survey))
        except Exception as error:
            self._error, self._failures = f"Not merged: {error}", self._failures + 1
            if not isinstance(error, InputError | UsageError):
                raise
        finally:
            self._busy.release()

    def _track(self, sequence: Sequence[T], description: str) -> Iterator[T]:
        for done, item in enumerate(sequence):
            self._progress = f"{description.lower()}, {done} of {len(sequence)}"
            yield item
