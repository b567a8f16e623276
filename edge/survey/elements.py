"""Which part of the structure a photograph shows, going by the folder that it was filed in."""

import re
from collections.abc import Callable
from functools import cache
from itertools import takewhile

from sqlite_utils import Database

_SEPARATORS = re.compile(r"[/\\]")


def element_namer(db: Database, survey: str) -> Callable[[str], str]:
    """From a frame's `source` to its element, such as "Pier 2 north". Empty if it lay in no subfolder."""

    @cache
    def shared_depth() -> int:
        sources = db.execute("SELECT source FROM frames WHERE survey = ?", [survey])
        folders = [_parts(folder) for folder in {_folder(source) for (source,) in sources} if folder]
        depth = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*folders, strict=False))))
        return depth - 1 if depth == max(map(len, folders), default=0) > 0 else depth

    @cache
    def name(folder: str) -> str:
        parts = _parts(folder)
        if survey in parts:  # a survey is named after the folder that was given
            return "/".join(parts[len(parts) - parts[::-1].index(survey) :])
        return "/".join(parts[shared_depth() :]) if parts else ""

    return lambda source: name(_folder(source))


def _folder(source: str) -> str:
    return source[: max(source.rfind("/"), source.rfind("\\"), 0)]


def _parts(folder: str) -> list[str]:
    return [part for part in _SEPARATORS.split(folder) if part not in ("", ".", "..")]
