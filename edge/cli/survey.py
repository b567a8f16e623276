"""The edge-survey command."""

import json
import logging
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.cli.failures import PlainGroup
from edge.errors import InputError

if TYPE_CHECKING:
    from edge.config import Config

FOLDER = click.Path(file_okay=False, path_type=Path)

data_option = click.option(
    "--data", type=FOLDER, help="The data folder. Default: the config's, or ./edge-data."
)
config_option = click.option(
    "--config", "config_file", type=click.Path(dir_okay=False, path_type=Path), help="A config file."
)


@click.group(cls=PlainGroup)
@click.version_option(package_name="edge-capture")
def main() -> None:
    """Work with the logs that edge-capture writes."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")


@main.command("list")
@data_option
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list with one object per survey.")
def list_command(data: Path | None, config_file: Path | None, as_json: bool) -> None:
    """Show each survey in a log."""
    from edge.store.log import Log
    from edge.survey.listing import list_surveys

    with Log(_data_folder(data, config_file), read_only=True) as log:
        surveys = log.read(list_surveys)
    if as_json:
        click.echo(json.dumps(surveys))
    elif surveys:
        _print_surveys(surveys)
    else:
        click.echo(f"{log.path} holds no frames.")


@main.command("pull")
@data_option
@config_option
@click.argument("out_dir", type=FOLDER)
def pull_command(data: Path | None, config_file: Path | None, out_dir: Path) -> None:
    """Copy the results and pictures that OUT_DIR lacks into it. Safe while the daemon runs."""
    from edge.survey.pull import pull

    pulled = pull(_data_folder(data, config_file), out_dir)
    click.echo(f"Copied {pulled.frames} frames and {pulled.pictures} pictures to {out_dir}.")
    if pulled.still_waiting:
        click.echo(f"{pulled.still_waiting} frames are not analysed yet; pull again for those.")
    if missing := pulled.missing_pictures:
        raise InputError(f"{len(missing)} pictures are missing from the data folder, such as {missing[0]}")


@main.command("prune")
@data_option
@config_option
@click.option("--survey", required=True, help="The survey to delete.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def prune_command(data: Path | None, config_file: Path | None, survey: str, yes: bool) -> None:
    """Delete one survey's results and pictures, for good. Pull it first."""
    from edge.store.log import Log
    from edge.survey.prune import count_frames, prune

    folder = _data_folder(data, config_file)
    with Log(folder, read_only=True) as log:
        count = count_frames(log, survey)
    if not yes:
        click.confirm(f"Delete {count} frames of {survey!r} and their pictures?", abort=True, err=True)
    with Log(folder) as log:
        freed_bytes = prune(log, survey)
    click.echo(f"Deleted {count} frames and {freed_bytes / 1e6:.1f} MB of pictures.")


@main.command("collect")
@data_option
@config_option
@click.option("--mqtt", metavar="URL", help="The broker, as mqtt[s]://HOST:PORT. Default: the config's.")
@click.option("--json", "as_json", is_flag=True, help="Print each alert as a line of JSON.")
def collect_command(data: Path | None, config_file: Path | None, mqtt: str | None, as_json: bool) -> None:
    """Log what a fleet publishes, and print its alerts. Runs until stopped."""
    from edge.mqtt.connection import Broker
    from edge.store.log import Log
    from edge.survey.collector import Collector

    config = _load_config(config_file, {"data": data, "mqtt.url": mqtt})
    broker, stopping = Broker(config.mqtt), threading.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: stopping.set())
    describe = json.dumps if as_json else _alert_line
    with Log(config.data) as log:
        Collector(log, broker, lambda alert: click.echo(describe(alert))).run(stopping)


@main.command("schemas")
@click.argument("out_dir", type=FOLDER)
def schemas_command(out_dir: Path) -> None:
    """Write a JSON Schema for each MQTT message into OUT_DIR."""
    from edge.mqtt.schemas import write_schemas

    write_schemas(out_dir)


def _load_config(config_file: Path | None, flags: dict[str, Any]) -> "Config":
    from edge.config import load_config

    return load_config(config_file, {key: value for key, value in flags.items() if value is not None})


def _data_folder(data: Path | None, config_file: Path | None) -> Path:
    return data or _load_config(config_file, {}).data


def _printable(text: str) -> str:
    """Text from another device must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _alert_line(alert: dict[str, Any]) -> str:
    place = "".join(f" {key}={value}" for key, value in (alert["position"] or {}).items())
    what = alert["text"] + (" (simulated)" if alert["simulated"] else "")
    when = alert["captured_at"] or alert["logged_at"]
    return _printable(f"{when} {alert['device']} {alert['survey']}: {what}; frame {alert['frame']}{place}")


def _print_surveys(surveys: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    counts = ("frames", "cracked", "clear", "incomplete", "cracks")
    figures = (Column(name, justify="right", no_wrap=True) for name in (*counts, "widest mm"))
    table = Table(Column("survey", overflow="fold"), *figures, "note", box=None, pad_edge=False)
    for survey in surveys:
        widest = "-" if survey["max_width_mm"] is None else f"{survey['max_width_mm']:.2f}"
        notes = (
            f"{survey[key]} {key.replace('_', ' ')}"
            for key in ("simulated", "without_picture")
            if survey[key]
        )
        table.add_row(
            _printable(survey["survey"]), *(str(survey[key]) for key in counts), widest, ", ".join(notes)
        )
    Console(markup=False, emoji=False, highlight=False).print(table)
