"""edge-survey prune"""

from pathlib import Path

import click

from edge.cli.survey._shared import config_option, data_folder, data_option
from edge.records.counts import counted


@click.command()
@data_option
@config_option
@click.option("--survey", required=True, help="The survey to delete.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def command(data: Path | None, config_file: Path | None, survey: str, yes: bool) -> None:
    """Delete one survey's results, reviews and pictures, for good. Pull it first."""
    from edge.store.log import Log
    from edge.survey.prune import count_frames, prune

    folder = data_folder(data, config_file)
    with Log(folder, read_only=True) as log:
        frames = counted(count_frames(log, survey), "frame")
    if not yes:
        click.confirm(f"Delete {frames} of {survey!r}, pictures included?", abort=True, err=True)
    with Log(folder) as log:
        freed_bytes = prune(log, survey)
    click.echo(f"Deleted {frames} and {freed_bytes / 1e6:.1f} MB of pictures.")
