"""CSV that a spreadsheet opens by a double click, and Excel's own format."""

import csv
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from edge.errors import InputError
from edge.survey.exports.job import Job
from edge.survey.exports.tables import CRACKS, FRAMES, Table

MAX_SHEET_ROWS = 1_048_575  # Excel's, less the header

_NAMES = {"survey", "element", "source", "note", "device", "severity", "severity_from", "severity_to"}
# A collected record was written by another device, so no text in it is trusted.
_OTHER_TEXT = {
    *("id", "frame_id", "picture", "pattern", "captured_at", "scale_source", "severity_table"),
    *("model", "calibration", "not_judged_because", "flags"),
}
# Where the list separator is a semicolon, Excel begins a cell after one even within quotes.
_FORMULA = re.compile(r"(?:^|(?<=[;\r\n]))(?=[\s\"]*[=+\-@])|^(?=')")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_VALUE = re.compile(rf"(?=.*\d)(?:[\d\s.,:/%$€£()+-]|(?<=\d)e|[ap]m|{_MONTH})+|true|false", re.IGNORECASE)
_LONGEST_VALUE = 40


def write_csv(table: Table, job: Job, file: Path) -> None:
    guards: list[tuple[int, Callable[[str], str]]] = [
        (place, _as_name if column in _NAMES else _as_text)
        for place, column in enumerate(table.columns)
        if column in _NAMES | _OTHER_TEXT
    ]
    with file.open("w", encoding="utf-8", newline="") as stream:
        stream.write("\N{BYTE ORDER MARK}")  # or Excel would read the machine's legacy encoding
        writer = csv.writer(stream, delimiter=";" if job.decimal_comma else ",")
        writer.writerow(table.columns)
        for row in table.rows(job):
            for place, guard in guards:
                if row[place]:
                    row[place] = guard(row[place])
            if job.decimal_comma:
                row = [str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row]
            writer.writerow(row)


def write_xlsx(job: Job, file: Path) -> None:
    from xlsxwriter import Workbook

    if job.crack_count() > MAX_SHEET_ROWS:
        raise InputError(f"a sheet holds {MAX_SHEET_ROWS:,} cracks at most: give --survey or --element")
    with file.open("wb") as stream, Workbook(stream, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for table in (CRACKS, FRAMES):
            sheet, last_row = book.add_worksheet(table.name), 0
            for place, column in enumerate(table.columns):
                sheet.set_column(place, place, 30 if column in ("source", "note") else len(column) + 6)
                sheet.write_string(0, place, column, bold)
            for last_row, row in enumerate(table.rows(job), 1):
                for place, cell in enumerate(row):
                    if cell is not None and cell != "":
                        write = sheet.write_string if isinstance(cell, str) else sheet.write_number
                        write(last_row, place, cell)
            sheet.freeze_panes(1, 2)
            sheet.autofilter(0, 0, last_row, len(table.columns) - 1)


@lru_cache(1024)
def _as_text(text: str) -> str:
    """An apostrophe keeps a formula from running."""
    plainly_harmless = text[0].isalnum() and ";" not in text and text.isprintable()  # far quicker to tell
    return text if plainly_harmless else _FORMULA.sub("'", text)


@lru_cache(1024)
def _as_name(text: str) -> str:
    """It also keeps span 3-4 from turning into a date, and pier 007 into 7."""
    guarded = _as_text(text)
    return f"'{text}" if len(text) <= _LONGEST_VALUE and _VALUE.fullmatch(guarded) else guarded
