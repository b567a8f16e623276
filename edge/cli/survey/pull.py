"""edge-survey pull"""

from pathlib import Path

import click

from edge.cli.survey._shared import FOLDER, config_option, data_option, folder_and_tables
from edge.errors import InputError
from edge.records.counts import counted


@click.command()
@data_option
@config_option
@click.argument("out_dir", type=FOLDER)
def command(data: Path | None, config_file: Path | None, out_dir: Path) -> None:
    """Copy the results and pictures that OUT_DIR lacks into it. Safe while the daemon runs."""
    from edge.survey.pull import pull

    folder, tables = folder_and_tables(data, config_file)
    pulled = pull(folder, out_dir, tables)
    click.echo(
        f"Copied {counted(pulled.frames, 'frame')} and {counted(pulled.pictures, 'picture')} to {out_dir}."
    )
    if pulled.reviews:
        click.echo(f"Copied {counted(pulled.reviews, 'review')} too.")
    if pulled.still_waiting:
        click.echo(f"{counted(pulled.still_waiting, 'frame')} not analysed yet; pull again later.")
    if missing := pulled.missing_pictures:
        raise InputError(f"the data folder lacks {counted(len(missing), 'picture')}, such as {missing[0]}")
