"""One frame from the camera."""

from pathlib import Path

from edge.cli.jobs._shared import camera_survey, pipeline_beside_daemon, report
from edge.cli.terminal import Terminal
from edge.config import Config
from edge.daemon.desk import describe_daemon
from edge.daemon.spot_check import take_one
from edge.scaling import ScaleFinder


def run(config: Config, terminal: Terminal, save: Path | None) -> bool:
    finder = ScaleFinder(config.scale, config.optics)
    with pipeline_beside_daemon(config, save) as pipeline:
        frame, survey = finder.with_scale(take_one(config)), camera_survey(config, pipeline)
        outcome = pipeline.process(frame, survey, photograph=frame.exif is not None, need_findings=bool(save))
        report(terminal, finder, save, outcome)
        if not describe_daemon(config):
            pipeline.remember_survey(survey)
    terminal.summary(config.data, pipeline.messages_left)
    return not terminal.failures
