"""Progress on stderr: bars on a terminal, and a line now and then in a pipe or a log."""

import time
from typing import Any

from rich.console import Console
from rich.progress import Progress, TaskID

_LINE_INTERVAL_S = 15


class StderrProgress(Progress):
    def __init__(self) -> None:
        console = Console(stderr=True)
        live = console.is_terminal
        super().__init__(
            console=console, transient=True, redirect_stdout=False, auto_refresh=live, disable=not live
        )
        self._last_line_s = time.monotonic()

    def advance(self, task_id: TaskID, advance: float = 1) -> None:
        super().advance(task_id, advance)
        self._write_line(task_id)

    def update(self, task_id: TaskID, **changes: Any) -> None:
        super().update(task_id, **changes)
        self._write_line(task_id)

    def _write_line(self, task_id: TaskID) -> None:
        if self.disable and time.monotonic() > self._last_line_s + _LINE_INTERVAL_S:
            self._last_line_s = time.monotonic()
            task = next(task for task in self.tasks if task.id == task_id)
            done = f"{task.percentage:.0f}%" if task.total else f"{task.completed:.0f}"
            self.console.out(f"{task.description}: {done}")
