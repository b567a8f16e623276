"""What the sub-commands have in common."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from edge.config import Config

FOLDER = click.Path(file_okay=False, path_type=Path)

data_option = click.option(
    "--data", type=FOLDER, help="The data folder. Default: the config's, or ./edge-data."
)
config_option = click.option(
    "--config", "config_file", type=click.Path(dir_okay=False, path_type=Path), help="A config file."
)


def config_with(config_file: Path | None, flags: dict[str, Any]) -> "Config":
    from edge.config import load_config

    return load_config(config_file, {key: value for key, value in flags.items() if value is not None})


def data_folder(data: Path | None, config_file: Path | None) -> Path:
    return data or config_with(config_file, {}).data


def printable(text: str) -> str:
    """Text from another device must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
