"""Frames from the camera until stopped."""

import os
import signal
import sys
from functools import partial
from pathlib import Path

from edge.cli.jobs._shared import camera_survey, report
from edge.cli.terminal import Terminal
from edge.config import Config
from edge.daemon.desk import describe_daemon
from edge.daemon.photographer import open_photographer
from edge.daemon.service import Service
from edge.daemon.status import Status
from edge.errors import InputError
from edge.pipeline import Pipeline
from edge.records.counts import counted
from edge.scaling import ScaleFinder
from edge.vision.inspector import Inspector


def run(config: Config, terminal: Terminal, save: Path | None) -> bool:
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: sys.exit(0))  # nothing is in hand yet
    if describe_daemon(config):
        raise InputError(f"the service is already running in {config.data}: use --once, or stop it first")
    inspector = Inspector(config.model, config.gate, config.compute)
    show = partial(report, terminal, ScaleFinder(config.scale, config.optics), save)
    status = Status(config, inspector.model_id)
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: status.stop())
    with (
        Pipeline(config, inspector, config.device, controls=status) as pipeline,
        open_photographer(config) as photographer,
    ):
        status.survey = status.survey or camera_survey(config, pipeline)
        terminal.note(f"Capturing with {config.camera.name} into survey {status.survey}. Ctrl-C stops.")
        finished = Service(config, photographer, pipeline, status, show).run()
        if waiting := pipeline.frames_waiting:
            terminal.note(f"{counted(waiting, 'frame')} left on disk, to be analysed at the next start.")
    terminal.summary(config.data, pipeline.messages_left)
    if not finished:
        os._exit(0)  # Python would wait for the busy thread, past the 5 s that stopping may take
    return True
