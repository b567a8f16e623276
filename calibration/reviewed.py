"""A log's reviews as examples to learn from. A finding that nobody judged teaches nothing."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sqlite_utils import Database

from calibration.head import CaseFinder, Cases
from edge.errors import InputError
from edge.pictures import read_frame
from edge.records.arrays import Mask
from edge.store import pictures
from edge.store.log import Log
from edge.store.reviews import REJECTED, reviewed_record
from edge.survey.scope import check_survey

logger = logging.getLogger(__name__)

CrackRecord = dict[str, Any]


@dataclass(frozen=True)
class Judged:
    """One frame's sightings that somebody decided on."""

    path: Path
    real: list[CrackRecord]  # confirmed or drawn
    false: list[CrackRecord]


def list_judged(folder: Path, survey: str | None) -> list[Judged]:
    with Log(folder, read_only=True) as log:
        return log.read(lambda db: list(_judged(db, folder, survey and check_survey(db, survey))))


def judged_cases(finder: CaseFinder, frames: Iterable[Judged]) -> Iterator[Cases]:
    """The network's candidates that lie along a judged sighting. Each counts as an example by itself."""
    for frame in frames:
        try:
            grey = read_frame(frame.path).grey
        except InputError as error:
            logger.warning("Left out: %s", error)
            continue
        for cracks, is_real in (frame.real, True), (frame.false, False):
            if cracks:
                found = finder.cases_in([(grey, _mask(cracks, grey.shape))])
                truths = np.full(found.true.sum(), is_real)
                yield Cases(found.descriptions[found.true], truths, np.arange(len(truths)), truths)


def _judged(db: Database, folder: Path, survey: str | None) -> Iterator[Judged]:
    query = """SELECT id, picture FROM reviewed_frames r JOIN current_frames ON id = frame_id
               WHERE picture IS NOT NULL AND r.survey = coalesce(?, r.survey) ORDER BY number"""
    for frame_id, picture in db.execute(query, [survey]).fetchall():
        cracks = [crack for crack in (reviewed_record(db, frame_id) or {})["cracks"] if crack["review"]]
        real = [crack for crack in cracks if crack["review"] != REJECTED]
        # A drawing that was taken back was a slip of the hand, not a false alarm.
        false = [crack for crack in cracks if crack["review"] == REJECTED and "drawn" not in crack]
        if real or false:
            yield Judged(pictures.locate(folder, picture), real, false)


def _mask(cracks: list[CrackRecord], shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape, np.uint8)
    for crack in cracks:
        paths = [np.rint(path).astype(np.int32) for path in crack["paths_px"]]
        cv2.polylines(mask, paths, False, (255,), round(crack["width_px"]) + 3)
    return mask
