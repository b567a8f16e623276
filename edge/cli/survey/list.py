"""edge-survey list"""

import json
from pathlib import Path
from typing import Any

import click

from edge.cli.start_up import quick_imports
from edge.cli.survey._shared import config_option, data_folder, data_option, printable


@click.command()
@data_option
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list with one object per survey.")
def command(data: Path | None, config_file: Path | None, as_json: bool) -> None:
    """Show each survey in a log."""
    with quick_imports("numpy"):
        from edge.store.log import Log
        from edge.survey.listing import list_surveys

    with Log(data_folder(data, config_file), read_only=True) as log:
        surveys = log.read(list_surveys)
    if as_json:
        click.echo(json.dumps(surveys))
    elif surveys:
        _print_surveys(surveys)
    else:
        click.echo(f"{log.path} holds no frames.")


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
            printable(survey["survey"]), *(str(survey[key]) for key in counts), widest, ", ".join(notes)
        )
    Console(markup=False, emoji=False, highlight=False).print(table)
