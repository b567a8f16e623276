"""Picture files. One is either whole and synced, or absent."""

import os
import secrets
from pathlib import Path, PurePosixPath

from sqlite_utils import Database

from edge.errors import InputError
from edge.store.names import folder_name

PICTURES = "pictures"
PARTIAL = ".partial"


def survey_folder(survey: str) -> str:
    return f"{PICTURES}/{folder_name(survey)}"


def name_for(survey: str, content_sha256: str, suffix: str) -> str:
    """Named by content, so a photograph that is analysed again is not kept twice."""
    return f"{survey_folder(survey)}/{content_sha256[:32]}{suffix.lower()}"


def locate(folder: Path, picture: str) -> Path:
    """A log may come from elsewhere, so the paths in it are not trusted."""
    parts = PurePosixPath(picture).parts
    if parts[:1] != (PICTURES,) or ".." in parts or set(picture) & set("\\:"):
        raise InputError(f"the log in {folder} names a picture outside its folder: {picture!r}")
    return folder / picture


def write(folder: Path, picture: str, content: bytes) -> None:
    path = locate(folder, picture)
    if path.exists():
        return
    partial = folder / PICTURES / PARTIAL / secrets.token_hex(8)
    partial.parent.mkdir(parents=True, exist_ok=True)
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        _sync_folder(folder / PICTURES)
        _sync_folder(folder)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    _sync_folder(path.parent)


def remove_if_unused(db: Database, folder: Path, picture: str) -> None:
    query = "SELECT 1 FROM frames WHERE picture = :name UNION ALL SELECT 1 FROM pending WHERE picture = :name"
    if not db.execute(f"{query} LIMIT 1", {"name": picture}).fetchall():
        locate(folder, picture).unlink(missing_ok=True)


def remove_partial(folder: Path) -> None:
    """Clear what a killed run left half written."""
    for partial in (folder / PICTURES / PARTIAL).glob("*"):
        partial.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
