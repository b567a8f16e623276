"""edge-survey schemas"""

from pathlib import Path

import click

from edge.cli.survey._shared import FOLDER


@click.command()
@click.argument("out_dir", type=FOLDER)
def command(out_dir: Path) -> None:
    """Write a JSON Schema for each MQTT message into OUT_DIR."""
    from edge.mqtt.schemas import write_schemas

    write_schemas(out_dir)
