"""edge-survey reanalyse"""

import sys
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.cli.analysis_options import analysis_options, analysis_overrides, gives_scale
from edge.cli.survey._shared import config_option, data_folder, data_option
from edge.errors import InputError
from edge.records.counts import counted

if TYPE_CHECKING:
    from edge.cli.terminal import Terminal
    from edge.config import Config
    from edge.records.result import Record


@click.command()
@data_option
@config_option
@click.option("--survey", required=True, help="The survey whose pictures are analysed. It stays as it is.")
@click.option("--into", metavar="NAME", help="The new survey. Default: the old name and -reanalysed.")
@analysis_options
@click.option("--json", "as_json", is_flag=True, help="Print one record per frame, and nothing else.")
def command(
    data: Path | None, config_file: Path | None, survey: str, into: str | None, as_json: bool, **flags: Any
) -> None:
    """Run a survey's pictures through another model or scale, into a new survey.

    \b
      edge-survey reanalyse --survey pier-4 --model adapted/ --into pier-4-adapted
      edge-survey reanalyse --survey pier-4 --mm-per-px 0.12

    Each frame keeps its time and position, and its scale unless a flag gives another.
    """
    from edge.cli.terminal import Terminal
    from edge.config import load_config
    from edge.store.log import Log
    from edge.store.names import check_name
    from edge.survey.reanalysis import stored_frames, usual_table

    folder = data_folder(data, config_file)
    with Log(folder, read_only=True) as log:
        records = log.read(stored_frames, survey)
    into = check_name("survey", into or f"{survey}-reanalysed")
    flags["severity_table"] = flags["severity_table"] or usual_table(records)
    # Old frames are no news, so nothing is published.
    config = load_config(config_file, analysis_overrides(flags) | {"data": folder, "mqtt.url": None})
    terminal = Terminal(as_json=as_json)
    if not config.gate.ignore_mask and any(record["masked"] for record in records):
        terminal.note("The survey had an ignore mask. To use it again, give its config with --config.")
    _analyse(records, survey, into, config, terminal, rescale=gives_scale(flags))
    sys.exit(1 if terminal.failures else 0)


def _analyse(
    records: list["Record"], survey: str, into: str, config: "Config", terminal: "Terminal", *, rescale: bool
) -> None:
    from edge.pipeline import Pipeline
    from edge.records.result import to_json
    from edge.scaling import ScaleFinder
    from edge.store.log import Log
    from edge.survey.reanalysis import Restorer, claim_survey, device_for
    from edge.vision.inspector import Inspector

    inspector = Inspector(config.model, config.gate, config.compute)
    restorer = Restorer(config.data, into, ScaleFinder(config.scale, config.optics) if rescale else None)
    settings = config.model_dump(mode="json", include={"scale", "optics", "severity", "gate"})
    with Log(config.data) as log:
        log.write(claim_survey, into, to_json([survey, inspector.model_id, rescale, settings]))
    with terminal.progress(len(records)) as advance:
        for device, own in groupby(sorted(records, key=device_for), device_for):
            with Pipeline(config, inspector, device) as pipeline:
                for outcome in pipeline.process_all((partial(restorer.frame, one), into) for one in own):
                    if isinstance(outcome, InputError):
                        terminal.failure(str(outcome))
                    else:
                        terminal.frame(outcome.record, outcome.frame.source, repeat=outcome.repeat)
                    advance()
    if kept := restorer.not_rescaled:
        terminal.note(
            f"No new scale was found for {counted(len(kept), 'frame')}, such as {kept[0]}: the old one stays."
        )
    terminal.summary(config.data, 0)
    terminal.note(f"Survey: {into}")
