"""The flags that decide how a picture is analysed, for every command that analyses pictures."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

_PATH = click.Path(path_type=Path, readable=False)
_SCALE_FLAGS = ("mm_per_px", "distance_mm", "distances", "marker_mm")
_OPTIONS = (
    click.option("--mm-per-px", type=float, metavar="X", help="The scale on the surface."),
    click.option("--distance-mm", type=float, metavar="X", help="From the lens to the surface."),
    click.option("--distances", type=_PATH, metavar="CSV", help="Distances by photograph or folder."),
    click.option("--marker-mm", type=float, metavar="X", help="The side of a printed marker in view."),
    click.option("--severity-table", metavar="NAME", help="The limits that grade a crack's width."),
    click.option("--model", type=_PATH, metavar="DIR", help="Use this model instead of the shipped one."),
)


def analysis_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def gives_scale(flags: Mapping[str, Any]) -> bool:
    return any(flags[flag] is not None for flag in _SCALE_FLAGS)


def analysis_overrides(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The config keys that these flags set."""
    given = {"model": flags["model"], "severity.table": flags["severity_table"]}
    # All of them or none: the file's source of scale must not outrank a flag's.
    scale = {f"scale.{flag}": flags[flag] for flag in _SCALE_FLAGS if gives_scale(flags)}
    return {key: value for key, value in given.items() if value is not None} | scale
