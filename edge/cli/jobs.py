"""The jobs of `edge-capture`: each builds its parts from the config and runs them. False means a failure."""

import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from edge.cli.saving import save_pictures
from edge.cli.terminal import Terminal
from edge.config import Config
from edge.daemon.checks import Checks
from edge.daemon.desk import describe_daemon
from edge.daemon.photographer import open_photographer
from edge.daemon.service import Service
from edge.daemon.spot_check import take_one
from edge.daemon.status import Status
from edge.errors import InputError
from edge.pictures import read_frame
from edge.pictures.folders import list_photographs
from edge.pipeline import Outcome, Pipeline
from edge.records.counts import counted
from edge.records.frame import Frame
from edge.scaling import ScaleFinder
from edge.store.names import check_name
from edge.vision.inspector import Inspector

DEFAULT_SURVEY = "default"


def batch(inputs: Sequence[Path], config: Config, terminal: Terminal, save: Path | None) -> bool:
    finder, listing = ScaleFinder(config.scale, config.optics), list_photographs(inputs)
    for error in listing.errors:
        terminal.failure(error)
    if not listing.photographs:
        terminal.passed_over(listing.passed_over)
        return False

    def load(path: Path) -> Frame:
        return finder.with_scale(read_frame(path))

    jobs = (
        (partial(load, photo.path), config.survey or photo.folder_name or DEFAULT_SURVEY)
        for photo in listing.photographs
    )
    pipeline = _pipeline_beside_daemon(config, save)
    try:
        with pipeline, terminal.progress(len(listing.photographs)) as advance:
            for outcome in pipeline.process_all(jobs, need_findings=save is not None):
                if isinstance(outcome, InputError):
                    terminal.failure(str(outcome))
                else:
                    _report(terminal, finder, save, outcome)
                del outcome  # and its frame, before the next is read
                advance()
    finally:
        terminal.passed_over(listing.passed_over)
        terminal.summary(config.data, pipeline.messages_left)
    return not terminal.failures


def once(config: Config, terminal: Terminal, save: Path | None) -> bool:
    finder = ScaleFinder(config.scale, config.optics)
    with _pipeline_beside_daemon(config, save) as pipeline:
        frame, survey = finder.with_scale(take_one(config)), _camera_survey(config, pipeline)
        outcome = pipeline.process(frame, survey, photograph=frame.exif is not None, need_findings=bool(save))
        _report(terminal, finder, save, outcome)
        if not describe_daemon(config):
            pipeline.remember_survey(survey)
    terminal.summary(config.data, pipeline.messages_left)
    return not terminal.failures


def daemon(config: Config, terminal: Terminal, save: Path | None) -> bool:
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: sys.exit(0))  # nothing is in hand yet
    if describe_daemon(config):
        raise InputError(f"the service is already running in {config.data}: use --once, or stop it first")
    inspector = Inspector(config.model, config.gate, config.compute)
    report = partial(_report, terminal, ScaleFinder(config.scale, config.optics), save)
    status = Status(config, inspector.model_id)
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: status.stop())
    with (
        Pipeline(config, inspector, config.device, controls=status) as pipeline,
        open_photographer(config) as photographer,
    ):
        status.survey = status.survey or _camera_survey(config, pipeline)
        terminal.note(f"Capturing with {config.camera.name} into survey {status.survey}. Ctrl-C stops.")
        finished = Service(config, photographer, pipeline, status, report).run()
        if waiting := pipeline.frames_waiting:
            terminal.note(f"{counted(waiting, 'frame')} left on disk, to be analysed at the next start.")
    terminal.summary(config.data, pipeline.messages_left)
    if not finished:
        os._exit(0)  # Python would wait for the busy thread, past the 5 s that stopping may take
    return True


def check(config: Config, terminal: Terminal) -> bool:
    for result in Checks(config).run():
        terminal.check(result)
    return not terminal.failures


def _pipeline_beside_daemon(config: Config, save: Path | None) -> Pipeline:
    """A running daemon holds the broker's credentials and does the delivering."""
    if save:
        save.mkdir(parents=True, exist_ok=True)
    service = describe_daemon(config)
    deliver = service is None or service.broker != config.mqtt.url
    return Pipeline(
        config, Inspector(config.model, config.gate, config.compute), config.device, deliver=deliver
    )


def _camera_survey(config: Config, pipeline: Pipeline) -> str:
    return check_name("survey", config.survey or pipeline.last_survey() or DEFAULT_SURVEY)


def _report(terminal: Terminal, finder: ScaleFinder, save: Path | None, outcome: Outcome) -> None:
    record = outcome.record
    if save and outcome.findings:
        try:
            record = record | {"saved": save_pictures(save, record, outcome.frame, outcome.findings)}
        except OSError as error:
            terminal.failure(f"{outcome.frame.source}: cannot save to {save}: {error.strerror}")
    terminal.frame(record, outcome.frame.source, repeat=outcome.repeat)
    if outcome.frame.scale is None:
        terminal.hint(finder.hint(outcome.frame))
