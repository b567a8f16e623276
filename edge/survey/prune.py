"""Removes a survey. Nothing else ever deletes a result."""

import shutil
from pathlib import Path

from sqlite_utils import Database

from edge.errors import InputError
from edge.store import frames, merges, pictures
from edge.store.log import Log

PER_COMMIT = 200  # so that a running daemon never waits long for the log


def count_frames(log: Log, survey: str) -> int:
    """Raises InputError if there is nothing of this survey to remove."""
    count = log.read(lambda db: db.table("frames").count_where("survey = ?", [survey]))
    if not count and not _picture_files(log, survey):
        raise InputError(f"{log.folder} holds no survey {survey!r}: see edge-survey list")
    return count


def prune(log: Log, survey: str) -> int:
    """Returns the bytes of pictures freed. Frames yet to be analysed, and undelivered messages, stay."""
    log.write(_remove_conclusions, survey)
    shutil.rmtree(merges.drawings_folder(log.folder, survey), ignore_errors=True)
    while log.write(_remove_some_frames, survey):
        pass
    # Rows first: an interruption leaves files that the next prune removes, never a row without its file.
    sizes = {file: file.stat().st_size for file in _picture_files(log, survey)}
    files = list(sizes)
    for start in range(0, len(files), PER_COMMIT):
        log.write(_remove_pictures, log.folder, files[start : start + PER_COMMIT])
    return sum(size for file, size in sizes.items() if not file.exists())


def _picture_files(log: Log, survey: str) -> list[Path]:
    return list((log.folder / pictures.survey_folder(survey)).glob("*.*"))


def _remove_conclusions(db: Database, survey: str) -> None:
    """Its merge, reviews and alerts."""
    merges.replace(db, survey, [])
    # By name, as a user's own table may have a `survey` column too.
    for table in ("reviews", "reviewed_frames", "reviewed_cracks", "alerts"):
        db.execute(f"DELETE FROM {table} WHERE survey = ?", [survey])


def _remove_some_frames(db: Database, survey: str) -> bool:
    query = "SELECT id FROM frames WHERE survey = ? LIMIT ?"
    ids = db.execute(query, [survey, PER_COMMIT]).fetchall()
    for (frame_id,) in ids:
        frames.remove(db, frame_id)
    return bool(ids)


def _remove_pictures(db: Database, folder: Path, files: list[Path]) -> None:
    for file in files:
        pictures.remove_if_unused(db, folder, file.relative_to(folder).as_posix())
