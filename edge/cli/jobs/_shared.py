"""What the jobs that analyse frames have in common."""

from pathlib import Path

from edge.cli.jobs import DEFAULT_SURVEY
from edge.cli.saving import save_pictures
from edge.cli.terminal import Terminal
from edge.config import Config
from edge.daemon.desk import describe_daemon
from edge.pipeline import Outcome, Pipeline
from edge.scaling import ScaleFinder
from edge.store.names import check_name
from edge.vision.inspector import Inspector


def pipeline_beside_daemon(config: Config, save: Path | None) -> Pipeline:
    """A running daemon holds the broker's credentials and does the delivering."""
    if save:
        save.mkdir(parents=True, exist_ok=True)
    service = describe_daemon(config)
    deliver = service is None or service.broker != config.mqtt.url
    return Pipeline(
        config, Inspector(config.model, config.gate, config.compute), config.device, deliver=deliver
    )


def camera_survey(config: Config, pipeline: Pipeline) -> str:
    return check_name("survey", config.survey or pipeline.last_survey() or DEFAULT_SURVEY)


def report(terminal: Terminal, finder: ScaleFinder, save: Path | None, outcome: Outcome) -> None:
    record = outcome.record
    if save and outcome.findings:
        try:
            record = record | {"saved": save_pictures(save, record, outcome.frame, outcome.findings)}
        except OSError as error:
            terminal.failure(f"{outcome.frame.source}: cannot save to {save}: {error.strerror}")
    terminal.frame(record, outcome.frame.source, repeat=outcome.repeat)
    if outcome.frame.scale is None:
        terminal.hint(finder.hint(outcome.frame))
