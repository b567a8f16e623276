"""Photographs and folders of them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from edge.cli.jobs import DEFAULT_SURVEY
from edge.cli.start_up import quick_vision_imports
from edge.cli.terminal import Terminal
from edge.config import Config
from edge.errors import InputError
from edge.pictures import read_frame
from edge.pictures.folders import list_photographs
from edge.records.frame import Frame
from edge.scaling import ScaleFinder


def run(inputs: Sequence[Path], config: Config, terminal: Terminal, save: Path | None) -> bool:
    finder, listing = ScaleFinder(config.scale, config.optics), list_photographs(inputs)
    for error in listing.errors:
        terminal.failure(error)
    if not listing.photographs:
        terminal.passed_over(listing.passed_over)
        return False

    def read(path: Path) -> Frame:
        return finder.with_scale(read_frame(path))

    def load(path: Path) -> Frame:
        return reading.result() if (reading := ahead.pop(path, None)) else read(path)

    with ThreadPoolExecutor(1) as reader:  # importing the detector leaves a core idle
        ahead = {photo.path: reader.submit(read, photo.path) for photo in listing.photographs[:1]}
        with quick_vision_imports():
            from edge.cli.jobs._shared import pipeline_beside_daemon, report

        pipeline = pipeline_beside_daemon(config, save)
    jobs = (
        (partial(load, photo.path), config.survey or photo.folder_name or DEFAULT_SURVEY)
        for photo in listing.photographs
    )
    try:
        with pipeline, terminal.progress(len(listing.photographs)) as advance:
            for outcome in pipeline.process_all(jobs, need_findings=save is not None):
                if isinstance(outcome, InputError):
                    terminal.failure(str(outcome))
                else:
                    report(terminal, finder, save, outcome)
                del outcome  # and its frame, before the next is read
                advance()
    finally:
        terminal.passed_over(listing.passed_over)
        terminal.summary(config.data, pipeline.messages_left)
    return not terminal.failures
