"""Which part of the structure a photograph shows, going by the folder that it was filed in."""

import re
from functools import lru_cache
from itertools import takewhile

from sqlite_utils import Database

# Such as "Pier 2 north", or empty if the photograph lay in no subfolder. It takes :survey.
# The first and last sources in order share the folders that all do.
ELEMENT_SQL = r"""coalesce(below_survey(source, :survey), below_depth(source, (
    SELECT shared_depth(min(source), max(source)) FROM frames WHERE survey = :survey AND source GLOB '*[/\]*'
)))"""
_FRAMES_REMEMBERED = 50_000  # every page of the viewer asks about all of a survey's


def add_element_functions(db: Database) -> None:
    for function in (below_survey, below_depth, shared_depth):
        db.register_function(function, deterministic=True)


@lru_cache(maxsize=_FRAMES_REMEMBERED)
def below_survey(source: str, survey: str) -> str | None:
    """A survey is usually named after the folder that was given."""
    folders = _folders(source)
    return "/".join(folders[len(folders) - folders[::-1].index(survey) :]) if survey in folders else None


@lru_cache(maxsize=_FRAMES_REMEMBERED)
def below_depth(source: str, depth: int) -> str:
    return "/".join(_folders(source)[depth:])


def shared_depth(first: str | None, last: str | None) -> int:
    """Photographs that all lie in one folder keep its name."""
    ends = _folders(first or ""), _folders(last or "")
    depth = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(*ends, strict=False))))
    return max(depth - 1, 0) if ends[0] == ends[1] else depth


def _folders(source: str) -> tuple[str, ...]:
    return _split(source[: max(source.rfind("/"), source.rfind("\\"), 0)])


@lru_cache(maxsize=1024)
def _split(folder: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[/\\]", folder) if part not in ("", ".", ".."))
