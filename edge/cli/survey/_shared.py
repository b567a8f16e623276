"""What the sub-commands have in common."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.errors import UsageError

if TYPE_CHECKING:
    from edge.config import Config
    from edge.records.severity import SeverityTable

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


def folder_and_tables(data: Path | None, config_file: Path | None) -> tuple[Path, dict[str, "SeverityTable"]]:
    """For getting data out of a folder, which a broken config must not stop if the folder is named."""
    from edge.records.severity import TABLES

    try:
        config = config_with(config_file, {"data": data})
    except (UsageError, OSError) as error:
        if data is None:
            raise UsageError(f"{error}\nTo go on without the config, name the folder with --data.") from error
        click.echo(f"Warning: {error}\nGoing on without the config and any severity tables in it.", err=True)
        return data, TABLES
    return config.data, config.severity.known


def printable(text: str) -> str:
    """Text from another device must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
