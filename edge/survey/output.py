"""What a report and an export have in common: which surveys, and a file that is whole or absent."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils import Database

from edge.errors import InputError, UsageError
from edge.store.log import LOG_NAME
from edge.store.pictures import PICTURES
from edge.survey.scope import check_survey, survey_names


def chosen_surveys(db: Database, survey: str | None) -> list[str]:
    """The one that is named, or else all."""
    if survey is not None:
        return [check_survey(db, survey)]
    if not (names := survey_names(db)):
        raise InputError("the log holds no frames")
    return names


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts Pier 2 before Pier 10."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


@contextmanager
def replacing(out: Path, data_folder: Path) -> Iterator[Path]:
    """Yields the file to write, which becomes `out` only if all goes well."""
    target, folder = out.resolve(), data_folder.resolve()
    if target.name.lower().startswith(LOG_NAME) or target.is_relative_to(folder / PICTURES):
        raise UsageError(f"{out} would be part of a log: give another file with --out")
    if target.exists() and not target.is_file():
        raise UsageError(f"{out} is not a regular file: give another with --out")
    partial = target.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        try:
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}") from error
