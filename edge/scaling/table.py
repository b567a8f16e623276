"""Read a small CSV as spreadsheets save it: any usual separator, a title above the header, decimal commas."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

LARGEST_FILE_BYTES = 32 * 2**20
_LAST_HEADER_LINE = 20


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]
    error: type[Exception]

    @property
    def columns(self) -> list[str]:
        return list(self.cells)

    def refusal(self, cause: str) -> Exception:
        return self.error(f"{self.place}: {cause}")

    def text(self, column: str) -> str:
        if not self.cells[column]:
            raise self.refusal(f"{column} is empty")
        return self.cells[column]

    def positive(self, column: str, thousands: str = ",") -> float:
        """`thousands` holds the marks that could be grouping digits in a number of this kind."""
        text = self.text(column)
        # A cell may repeat its column's unit, and group its digits with spaces.
        digits = unicodedata.normalize("NFKC", text).removesuffix(column.rpartition("_")[2]).strip()
        digits = re.sub(r"(?<=\d) (?=\d{3}\b)", "", digits)
        if re.fullmatch(rf"[1-9]\d{{0,2}}[{thousands}]\d{{3}}", digits):
            raise self.refusal(
                f"{column} is {text!r}, which may show thousands or decimals; write it plainly"
            )
        try:
            number = float(digits.replace(",", "."))
        except ValueError:
            number = math.nan
        if not 0 < number < math.inf:
            raise self.refusal(f"{column} is {text[:40]!r}; it must be a number above 0")
        return number


def read_table(
    path: Path, wanted: Sequence[Sequence[str]], error: type[Exception], optional: Sequence[str] = ()
) -> Iterator[Row]:
    """Each wanted column is given by the names that it may have. Rows hold them in that order."""
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise error(f"{path}: larger than the limit of {LARGEST_FILE_BYTES // 2**20} MB")
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
        start, separator, places = _find_header(path, lines, wanted, optional, error)
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        header = next(reader)
        rows = [(start + reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    except OSError as problem:
        raise error(f"{path}: {problem.strerror}") from problem
    except UnicodeError as problem:
        raise error(f"{path}: not UTF-8 text; save it as CSV UTF-8") from problem
    except csv.Error as problem:
        raise error(f"{path}: {problem}") from problem
    if not rows:
        raise error(f"{path}: there are no rows below the header")
    for line, cells in rows:
        padded = [cell.strip() for cell in cells] + [""] * len(header)
        row = Row(f"{path}, line {line}", {name: padded[place] for name, place in places.items()}, error)
        if any(padded[len(header) :]):
            raise row.refusal(
                f"more cells than the header's {len(header)}; quote any that holds {separator!r}"
            )
        yield row


def _find_header(
    path: Path,
    lines: list[str],
    wanted: Sequence[Sequence[str]],
    optional: Sequence[str],
    error: type[Exception],
) -> tuple[int, str, dict[str, int]]:
    for number, line in enumerate(lines[:_LAST_HEADER_LINE]):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = ["_".join(re.findall(r"[a-z0-9]+", cell.casefold())) for cell in cells]
            found = [next((name for name in choices if name in names), "") for choices in wanted]
            if all(found):
                found += [name for name in optional if name in names]
                if twice := [name for name in found if names.count(name) > 1]:
                    raise error(f"{path}: the column {twice[0]} appears twice")
                return number, separator, {name: names.index(name) for name in found}
    raise error(f"{path}: found no header with the columns {', '.join(choices[0] for choices in wanted)}")
