"""What `edge-capture` prints: results on stdout; progress, problems and the summary on stderr."""

import dataclasses
import io
import json
import logging
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.text import Text

from edge.records.counts import counted, percent_down
from edge.records.crack import grade_text, length_text, width_text
from edge.records.result import Record, out_of_range, record_json
from edge.records.thermal import thermal_text
from edge.records.tiles import ADVICE

if TYPE_CHECKING:
    from edge.daemon.checks import Check

_STYLES = {"cracked": "bold red", "clear": "bold green", "incomplete": "bold yellow"}
_CRACKS_SHOWN = 5
_REASONS_SHOWN = 2


class Terminal(logging.Handler):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__(logging.WARNING)
        if isinstance(sys.stdout, io.TextIOWrapper):  # whose encoding may lack a letter of a file's name
            sys.stdout.reconfigure(errors="backslashreplace")
        self.failures = 0
        self._as_json = as_json
        self._err = Console(stderr=True, soft_wrap=True)
        # On one screen, results must go through the console that draws the progress bar.
        self._out = self._err if sys.stdout.isatty() and sys.stderr.isatty() else Console(soft_wrap=True)
        self._verdicts: Counter[str] = Counter()
        self._repeats = 0
        self._hints: set[str] = set()
        self._started_s = time.monotonic()
        logging.getLogger("edge").handlers = [self]

    def emit(self, record: logging.LogRecord) -> None:
        self.note(self.format(record), "red" if record.levelno >= logging.ERROR else "yellow")

    def note(self, text: str, style: str = "") -> None:
        self._err.print(_plain(text, style))

    def hint(self, text: str) -> None:
        if text not in self._hints:
            self._hints.add(text)
            self.note(text, "dim")

    def failure(self, text: str) -> None:
        self.failures += 1
        self.note(f"Error: {text}", "red")

    def frame(self, record: Record, source: str, *, repeat: bool) -> None:
        self._verdicts[record["verdict"]] += 1
        self._repeats += repeat
        if self._as_json:
            self._out.out(record_json(record), highlight=False)
            return
        notes = ["simulated"] * record["simulated"] + ["already in the log"] * repeat
        title = f"{source} ({', '.join(notes)})" if notes else source
        verdict = Text(record["verdict"], _STYLES[record["verdict"]])
        headline = Text.assemble(_plain(title), ": ", verdict, ", ", _findings(record))
        self._out.print(Text("\n").join([headline, *(_plain(f"  {line}") for line in _details(record))]))

    def check(self, check: "Check") -> None:
        self.failures += not check.passed
        if self._as_json:
            self._out.out(json.dumps(dataclasses.asdict(check)), highlight=False)
        else:
            mark = ("ok  ", "green") if check.passed else ("FAIL", "bold red")
            self._out.print(Text.assemble(mark, f"  {check.part:<9}", _plain(check.text)))

    @contextmanager
    def progress(self, total: int) -> Iterator[Callable[[], None]]:
        """Yields the function that advances the bar."""
        with Progress(
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=self._err,
            transient=True,
            redirect_stdout=False,
            disable=total < 2 or not self._err.is_terminal,
        ) as bar:
            task = bar.add_task("", total=total)
            yield lambda: bar.advance(task)

    def passed_over(self, kinds: Counter[str]) -> None:
        if kinds:
            counts = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
            self.note(f"Passed over {counted(kinds.total(), 'file')}: {counts}.")

    def summary(self, data: Path, messages_left: int) -> None:
        counts = [f"{self._verdicts[verdict]} {verdict}" for verdict in _STYLES]
        counts += [f"{self._repeats} already in the log"] * bool(self._repeats)
        counts += [f"{self.failures} failed"] * bool(self.failures)
        if self._verdicts.total() + self.failures > 1:
            frames, elapsed_s = counted(self._verdicts.total(), "frame"), time.monotonic() - self._started_s
            self.note(f"{frames} in {elapsed_s:.1f} s: {', '.join(counts)}.", "bold")
        if self._verdicts:
            self.note(f"Log: {data / 'log.db'}")
        if messages_left:
            left = counted(messages_left, "message")
            self.note(f"{left} left for the broker: the service, or the next run, sends them.", "yellow")


def _plain(text: str, style: str = "") -> Text:
    """Users' text with no markup read into it, and control characters spelled out."""
    return Text("".join(c if c.isprintable() or c == "\xa0" else ascii(c)[1:-1] for c in text), style)


def _findings(record: Record) -> str:
    judged = f"{percent_down(record['coverage'])} of the frame judged"
    if record["verdict"] == "cracked":
        return f"{counted(len(record['cracks']), 'crack')}; {judged}"
    if record["verdict"] == "clear" and record.get("finest_crack_mm"):
        return f"no crack found down to {record['finest_crack_mm']:.2g} mm; {judged}"
    return judged if record["verdict"] == "clear" else f"only {judged}"


def _details(record: Record) -> Iterator[str]:
    cracks = sorted(record["cracks"], key=lambda crack: crack["max_width_px"], reverse=True)
    yield from map(_crack_line, cracks[:_CRACKS_SHOWN])
    if len(cracks) > _CRACKS_SHOWN:
        yield f"and {len(cracks) - _CRACKS_SHOWN} narrower"
    if thermal := record.get("thermal"):
        yield thermal_text(thermal)
        yield from map(_thermal_line, thermal["findings"][:_REASONS_SHOWN])
    for reason, count in list(record["tiles"]["unjudged"].items())[:_REASONS_SHOWN]:
        yield f"{counted(count, 'tile')} not judged, {ADVICE.get(reason, reason)}"
    if out_of_range(record):
        yield "taken outside the working range, optics.near_mm to optics.far_mm"
    if saved := record.get("saved"):
        yield f"overlay: {saved['overlay']}"


def _crack_line(crack: dict[str, Any]) -> str:
    x_px, y_px = crack["max_width_at_px"]
    most = f"{crack['max_width_mm']:.2f} mm" if crack["max_width_mm"] else f"{crack['max_width_px']:.1f} px"
    place = f"at ({x_px:.0f}, {y_px:.0f})"
    widest = f"up to {most} {place}" if crack["width_under_mm"] is None else place
    line = f"{width_text(crack)} wide, {widest}, {length_text(crack)} long"
    if (contrast_c := crack.get("thermal_contrast_c")) is not None:
        line += f", {contrast_c:+.1f} °C against its sides"
    return f"{line}, {grade}" if (grade := grade_text(crack)) else line


def _thermal_line(finding: dict[str, Any]) -> str:
    x_px, y_px = max(finding["paths_px"], key=len)[0]
    size = f"{finding['contrast_c']:+.1f} °C against its sides, {finding['length_px']:.0f} px long"
    return f"thermal only: a line {size}, from ({x_px:.0f}, {y_px:.0f})"
