"""A stored survey's pictures, made ready to be analysed again into a new survey."""

import contextlib
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from sqlite_utils import Database

from edge.errors import InputError, UsageError
from edge.pictures import read_frame
from edge.records.frame import Frame
from edge.records.result import Record
from edge.records.scale import Scale
from edge.records.tiles import IGNORED
from edge.scaling import ScaleFinder
from edge.store import pictures
from edge.store.names import MAX_CHARACTERS
from edge.survey.reviewed_frames import survey_frames
from edge.survey.scope import check_survey, survey_names

_CARRIED = ("source", "captured_at", "simulated", "position")
_KEPT = (*_CARRIED, "device", "picture", "flags", "scale", "severity_table")


def stored_frames(db: Database, survey: str) -> list[Record]:
    """What is known of each frame besides its findings, and whether part of it was `masked`."""
    return [
        {key: record[key] for key in _KEPT} | {"masked": IGNORED in "".join(record["tiles"]["rows"])}
        for record in survey_frames(db, check_survey(db, survey))
    ]


def usual_table(records: list[Record]) -> str | None:
    names: Counter[str | None] = Counter(record["severity_table"] for record in records)
    return max(names, key=names.__getitem__)


def device_for(record: Record) -> str:
    """Under the rig's own name these results would use up its sequence numbers, and look like lost frames."""
    ending = "-reanalysed"
    return str(record["device"]).removesuffix(ending)[: MAX_CHARACTERS - len(ending)] + ending


def claim_survey(db: Database, survey: str, recipe: str) -> None:
    """A survey that exists is only ever continued by the reanalysis that began it."""
    key = f"reanalysis:{survey}"
    continues = db.execute("SELECT 1 FROM notes WHERE key = ? AND value = ?", [key, recipe]).fetchall()
    if survey in survey_names(db) and not continues:
        raise UsageError(f"the survey {survey!r} exists already: give a new name with --into")
    db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [key, recipe])


class Restorer:
    """Gives back each frame as it was taken. Without a finder, or where that finds none, its scale stays."""

    def __init__(self, folder: Path, new_survey: str, finder: ScaleFinder | None) -> None:
        self._folder, self._new_survey, self._finder = folder, new_survey, finder
        self.not_rescaled: list[str] = []

    def frame(self, record: Record) -> Frame:
        if not record["picture"]:
            raise InputError(f"{record['source']}: this log holds no picture of it")
        file = pictures.locate(self._folder, record["picture"])
        try:
            frame = read_frame(file)
        except InputError as error:
            raise InputError(f"{record['source']}: {error}") from error
        self._link(file)
        frame = replace(frame, flags=tuple(record["flags"]), **{key: record[key] for key in _CARRIED})
        stored = Scale.from_record(record["scale"]) if record["scale"] else None
        return replace(frame, scale=self._new_scale(frame, stored) or stored)

    def _new_scale(self, frame: Frame, stored: Scale | None) -> Scale | None:
        if self._finder is None:
            return None
        scale = self._finder.with_scale(frame).scale
        if scale is None:
            self.not_rescaled.append(frame.source)
        elif scale.source == "given" and stored and not scale.lens:
            return replace(scale, lens=stored.lens)
        return scale

    def _link(self, file: Path) -> None:
        """Saves the room of a copy. Where links cannot be made, the pipeline writes one."""
        link = self._folder / pictures.survey_folder(self._new_survey) / file.name
        with contextlib.suppress(OSError):
            link.parent.mkdir(exist_ok=True)
            os.link(file, link)
