"""Which of the files that people point us at are photographs to analyse."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from edge.errors import InputError
from edge.pictures.reader import name_text

_OUR_OWN = MASK_ENDING, OVERLAY_ENDING, BRISQUE_ENDING = ".mask.png", ".overlay.jpg", ".brisque.png"

_READABLE = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".bmp", ".webp"}
_RAW = {".dng", ".arw", ".cr2", ".cr3", ".nef", ".orf", ".raf", ".rw2", ".pef", ".gpr", ".iiq", ".3fr"}
# Passing over one of these would leave a surface unseen without a word, so the reader gets to refuse it.
_UNREADABLE = _RAW | {".heic", ".heif", ".hif", ".avif", ".jxl", ".jp2", ".pgm", ".ppm", ".pnm"}
_THUMBNAIL = re.compile(r"^thumb(nail)?[-_]|(^|[-_.])thumb(nail)?$", re.IGNORECASE)
_THUMBNAIL_FOLDERS = {"thumb", "thumbs", "thumbnail", "thumbnails", "thm", "thmbnl"}
_DJI_THERMAL = re.compile(r"^DJI_.*_(T|THRM)(_|$)", re.IGNORECASE)
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_PARTS_OF_A_LOG = {"pictures", "mosaics"}


@dataclass(frozen=True)
class Photograph:
    path: Path
    folder_name: str  # of the folder that was named, however deep the file lies in it


@dataclass
class Listing:
    photographs: list[Photograph] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)  # by kind
    errors: list[str] = field(default_factory=list)


def list_photographs(inputs: Iterable[Path]) -> Listing:
    """The named files, and the photographs under the named folders, in order of name."""
    listing = Listing()
    for path in inputs:
        place = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)
        if os.path.isdir(path):  # noqa: PTH112 (never raises)
            found = _walk(path, listing)
            listing.photographs += [Photograph(file, name_text(place.name)) for file in found]
            if not found:
                listing.errors.append(f"{path}: no photographs in this folder")
        elif path.name.endswith(_OUR_OWN):
            listing.passed_over["our own output"] += 1
        else:
            listing.photographs.append(Photograph(path, name_text(place.parent.name)))
    return listing


def every_photograph(inputs: Iterable[Path]) -> list[Path]:
    """For work that cannot go on without some of them. Raises InputError."""
    listing = list_photographs(inputs)
    if listing.errors or not listing.photographs:
        raise InputError(listing.errors[0] if listing.errors else "no photographs among the files given")
    return [photograph.path for photograph in listing.photographs]


def _walk(root: Path, listing: Listing) -> list[Path]:
    def report(error: OSError) -> None:
        listing.errors.append(f"{error.filename}: {error.strerror}")

    found, visited = [], set()
    for folder, subfolders, names in os.walk(root, onerror=report, followlinks=True):
        real_folder = Path(folder).resolve()
        if real_folder in visited:  # links can form a loop
            subfolders.clear()
            continue
        visited.add(real_folder)
        subfolders[:] = sorted(set(subfolders) - (_PARTS_OF_A_LOG if "log.db" in names else set()))
        files = [Path(folder, name) for name in sorted(names)]
        developed = {file.stem.lower() for file in files if file.suffix.lower() in _READABLE}
        for file in files:
            if kind := _why_passed_over(file.relative_to(root), developed):
                listing.passed_over[kind] += 1
            else:
                found.append(file)
    return found


def _why_passed_over(file: Path, developed: set[str]) -> str | None:
    suffix = file.suffix.lower()
    if any(part.startswith(".") or part in _SYSTEM_FOLDERS for part in file.parts):
        return "hidden"
    if suffix not in _READABLE | _UNREADABLE:
        return "not a picture"
    if file.name.endswith(_OUR_OWN):
        return "our own output"
    if _THUMBNAIL.search(file.stem) or any(part.lower() in _THUMBNAIL_FOLDERS for part in file.parts):
        return "thumbnail"
    if _DJI_THERMAL.search(file.stem):
        return "false-colour thermal"
    if suffix in _UNREADABLE and file.stem.lower() in developed:
        return "twin of another picture"
    return None
