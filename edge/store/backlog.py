"""Frames whose picture is on disk and whose result is not yet in the log."""

import dataclasses
import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter
from sqlite_utils import Database

from edge.records.frame import Frame

_PROMPT_TRIES, _WAIT_FACTOR = 2, 4


@dataclass(frozen=True)
class Pending:
    id: str  # of the frame to be
    survey: str
    content_sha256: str
    photograph: bool  # only photographs repeat: a camera may well see the same thing twice
    picture: str | None  # None if the disk had no room for it


@cache
def _detail_types() -> dict[str, TypeAdapter[Any]]:
    """Every field of a frame that its picture file does not give back."""
    hints = get_type_hints(Frame)
    in_picture = ("grey", "original", "thermogram")
    return {name: TypeAdapter(hint) for name, hint in hints.items() if name not in in_picture}


def details_of(frame: Frame) -> dict[str, Any]:
    return {name: kind.dump_python(getattr(frame, name)) for name, kind in _detail_types().items()}


def with_details(frame: Frame, details: dict[str, Any]) -> Frame:
    kinds = _detail_types()
    fields = {name: kinds[name].validate_python(details[name]) for name in details.keys() & kinds.keys()}
    return dataclasses.replace(frame, **fields)


def add(db: Database, folder: Path, pending: Pending, frame: Frame, *, queued: bool) -> bool:
    """False if the picture has just been removed. Removal holds the log's lock too, so no row dangles."""
    if not (pending.picture and (folder / pending.picture).exists()):
        return False
    details = json.dumps(details_of(frame))
    db.table("pending").insert({**dataclasses.asdict(pending), "queued": queued, "details": details})
    return True


def oldest(db: Database, running_s: float) -> tuple[Pending, dict[str, Any]] | None:
    """A frame during which the service keeps dying, of too little memory say, waits ever longer."""
    most_tries = _PROMPT_TRIES + math.log(max(running_s, 1), _WAIT_FACTOR)
    due = "SELECT * FROM pending WHERE queued AND unfinished_tries <= ? ORDER BY number LIMIT 1"
    for row in db.query(due, [most_tries]):
        pending = Pending(
            row["id"], row["survey"], row["content_sha256"], bool(row["photograph"]), row["picture"]
        )
        return pending, json.loads(row["details"])
    return None


def begin(db: Database, pending: Pending) -> None:
    db.execute("UPDATE pending SET unfinished_tries = unfinished_tries + 1 WHERE id = ?", [pending.id])


def remove(db: Database, pending: Pending) -> None:
    db.execute("DELETE FROM pending WHERE id = ?", [pending.id])
    if pending.photograph:  # and what an interrupted batch left of it
        same = "survey = ? AND content_sha256 = ? AND photograph AND NOT queued"
        db.execute(f"DELETE FROM pending WHERE {same}", [pending.survey, pending.content_sha256])


def park(db: Database, pending: Pending) -> None:
    """Let the frames behind this one pass. It is tried again after a restart."""
    db.execute("UPDATE pending SET queued = 0, unfinished_tries = 0 WHERE id = ?", [pending.id])


def queue_all(db: Database) -> None:
    db.execute("UPDATE pending SET queued = 1 WHERE NOT queued")


def depth(db: Database) -> int:
    return db.table("pending").count
