"""edge-survey pull"""

from pathlib import Path

import click

from edge.cli.survey._shared import FOLDER, config_option, data_folder, data_option
from edge.errors import InputError


@click.command()
@data_option
@config_option
@click.argument("out_dir", type=FOLDER)
def command(data: Path | None, config_file: Path | None, out_dir: Path) -> None:
    """Copy the results and pictures that OUT_DIR lacks into it. Safe while the daemon runs."""
    from edge.survey.pull import pull

    pulled = pull(data_folder(data, config_file), out_dir)
    click.echo(f"Copied {pulled.frames} frames and {pulled.pictures} pictures to {out_dir}.")
    if pulled.reviews:
        click.echo(f"Copied {pulled.reviews} reviews too.")
    if pulled.still_waiting:
        click.echo(f"{pulled.still_waiting} frames are not analysed yet; pull again for those.")
    if missing := pulled.missing_pictures:
        raise InputError(f"{len(missing)} pictures are missing from the data folder, such as {missing[0]}")
