"""Copies what is new in one data folder into another, while the first is being written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from edge.errors import UsageError
from edge.records.result import Record
from edge.records.severity import SeverityTable
from edge.store import backlog, frames, merges, pictures, reviews
from edge.store.carrying import carry_reviews
from edge.store.log import Log

FRAMES_PER_COMMIT = 50

Row = dict[str, Any]


@dataclass
class Pulled:
    frames: int = 0
    pictures: int = 0
    reviews: int = 0
    still_waiting: int = 0  # frames that the source has yet to analyse
    missing_pictures: list[str] = field(default_factory=list)


def pull(source_folder: Path, target_folder: Path, tables: Mapping[str, SeverityTable]) -> Pulled:
    """Results never change, so copying them in order leaves a consistent log wherever it is interrupted.

    Nothing in the target is removed. The outbox stays behind, or its messages would be sent twice.
    """
    if source_folder.resolve() == target_folder.resolve():
        raise UsageError(f"{target_folder} is the data folder itself: give another folder to copy into")
    pulled = Pulled()
    with Log(source_folder, read_only=True) as source, Log(target_folder) as target:
        done, last = 0, source.read(frames.last_number)
        while rows := source.read(_rows_between, done, last):
            done = rows[-1]["number"]
            for row in rows:
                if row["picture"] and not _copy_picture(row["picture"], source_folder, target_folder, pulled):
                    row["picture"] = None
            copies = source.read(_with_records, target.read(_not_yet_whole, rows))
            pulled.reviews += target.write(_store, copies, source.read(_reviews_of, rows), tables)
            pulled.frames += len(copies)
        # The crack numbers noted on site must hold in the copy.
        for survey in source.read(merges.merged_surveys) - target.read(merges.merged_surveys):
            target.write(merges.replace, survey, source.read(merges.load, survey))
        pulled.still_waiting = source.read(backlog.depth)
    return pulled


def _rows_between(db: Database, done: int, last: int) -> list[Row]:
    query = """SELECT number, id, picture, content_sha256, method FROM frames
               WHERE number > ? AND number <= ? ORDER BY number LIMIT ?"""
    return list(db.query(query, [done, last, FRAMES_PER_COMMIT]))


def _not_yet_whole(db: Database, rows: list[Row]) -> list[Row]:
    """The device's own row replaces one that was collected, which has no picture and may be thinned."""
    query = """SELECT 1 FROM frames WHERE id = :id
               AND (method IS NOT NULL OR :method IS NULL) AND (picture IS NOT NULL OR :picture IS NULL)"""
    return [row for row in rows if not db.execute(query, row).fetchall()]


def _with_records(db: Database, rows: list[Row]) -> list[tuple[Row, Record]]:
    return [(row, record) for row in rows if (record := frames.load(db, row["id"]))]


def _reviews_of(db: Database, rows: list[Row]) -> list[Row]:
    return [review for row in rows for review in reviews.of_frame(db, row["id"])]


def _copy_picture(picture: str, source_folder: Path, target_folder: Path, pulled: Pulled) -> bool:
    if pictures.locate(target_folder, picture).exists():
        return True
    try:
        content = pictures.locate(source_folder, picture).read_bytes()
    except FileNotFoundError:
        pulled.missing_pictures.append(picture)
        return False
    pictures.write(target_folder, picture, content)
    pulled.pictures += 1
    return True


def _store(
    db: Database, copies: list[tuple[Row, Record]], judgements: list[Row], tables: Mapping[str, SeverityTable]
) -> int:
    """Returns how many of the source's reviews were new."""
    for row, record in copies:
        # A row that is replaced keeps its number, by which people know its cracks.
        (number,) = db.execute("SELECT max(number) FROM frames WHERE id = :id", row).fetchone()
        frames.remove(db, row["id"])
        frames.add(
            db, record, number=number, **{key: row[key] for key in ("picture", "content_sha256", "method")}
        )
        reviews.derive(db, row["id"])  # those of a collected row now apply to the whole one
    added = reviews.add_missing(db, judgements)
    for _, record in copies:  # the source knew nothing of the reviews made here
        carry_reviews(db, record, tables)
    return added
