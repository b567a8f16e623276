"""edge-survey merge"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from edge.cli.survey._shared import config_option, config_with, data_option, printable
from edge.records.counts import counted, percent_down

_ROWS_SHOWN = 10
_SOURCES = "SELECT id, source FROM frames WHERE survey = ?"
_BULK = ("mosaic", "placements", "last_crack_number", "frame_count")


@click.command()
@data_option
@config_option
@click.option("--survey", required=True, help="The survey to merge.")
@click.option("--json", "as_json", is_flag=True, help="Print the surfaces and their cracks as JSON.")
def command(data: Path | None, config_file: Path | None, survey: str, as_json: bool) -> None:
    """Join overlapping frames into surfaces, and list each crack once."""
    from edge.store.log import Log
    from edge.store.merges import drawings_folder
    from edge.survey.merge import merge_survey
    from edge.survey.merge.drawing import save_mosaics

    config = config_with(config_file, {"data": data})
    Log(config.data, read_only=True).close()  # a mistyped folder must not get a log of its own
    with Log(config.data) as log, _progress_bar() as track:
        surfaces = merge_survey(log, survey, config.severity, track)
        sources = dict(log.read(lambda db: db.execute(_SOURCES, [survey]).fetchall()))
    saved = save_mosaics(surfaces, drawings_folder(config.data, survey))
    listed = [_listed(surface, saved.get(surface["id"])) for surface in surfaces]
    if as_json:
        click.echo(json.dumps({"survey": survey, "surfaces": listed}))
    else:
        click.echo("\n".join(map(printable, _summary(listed, sources))))


@contextmanager
def _progress_bar() -> Iterator[Callable[[Sequence[Any], str], Iterable[Any]]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Reading the log", total=None)

        def track(steps: Sequence[Any], description: str) -> Iterator[Any]:
            bar.reset(task, total=len(steps), description=description)
            for step in steps:
                yield step
                bar.advance(task)

        yield track


def _listed(surface: dict[str, Any], mosaic: Path | None) -> dict[str, Any]:
    cracks = sorted(surface["cracks"], key=lambda crack: crack["number"])
    standing = [crack for crack in cracks if not crack["rejected"]]
    return {key: value for key, value in surface.items() if key not in _BULK} | {
        "mosaic": mosaic and str(mosaic),
        "frames": [placement["frame_id"] for placement in surface["placements"]],
        "placements": surface["placements"],
        "cracks": [crack for crack in standing if not crack["doubtful"]],
        "doubtful_cracks": [crack for crack in standing if crack["doubtful"]],
        "rejected_cracks": [crack for crack in cracks if crack["rejected"]],
    }


def _summary(surfaces: list[dict[str, Any]], sources: dict[str, str]) -> list[str]:
    from edge.records.crack import grade_text, length_text, width_text

    lines = []
    for surface in surfaces:
        cracks, frames = surface["cracks"], surface["frames"]
        unit = "mm" if surface["mm_per_px"] else "px"
        what = f"{len(frames)} frames" if len(frames) > 1 else sources[frames[0]]
        total = sum(crack[f"length_{unit}"] for crack in cracks)
        found = counted(len(cracks), "crack") + f", {total:.0f} {unit} in all" * bool(cracks)
        lines.append(
            f"Surface {surface['number']}: {what}, {percent_down(surface['coverage'])} judged, {found}"
        )
        if surface["apart_because"]:
            lines.append(f"  Not joined: {surface['apart_because']}")
        for crack in sorted(cracks, key=lambda crack: -(crack["max_width_px"] or 0))[:_ROWS_SHOWN]:
            size = f"{length_text(crack)} long, {width_text(crack)} wide"
            grade = (
                f", at most {crack['max_width_mm']:.2f} mm ({grade_text(crack)})" if crack["severity"] else ""
            )
            lines.append(f"  C{crack['number']}: {size}{grade}, in {len(crack['frames'])} of the frames")
        if len(cracks) > _ROWS_SHOWN:
            lines.append(f"  and {len(cracks) - _ROWS_SHOWN} narrower")
        if doubtful := surface["doubtful_cracks"]:
            lines.append(f"  Doubtful, as most sharp views do not show them: {len(doubtful)} more")
        for hole in surface["holes"][:_ROWS_SHOWN]:
            area = f"{hole['area_m2']:.3f} m² " if hole["area_m2"] else ""
            lines.append(f"  Retake near {sources[hole['frame_id']]}: {area}{hole['reason']}")
        if len(surface["holes"]) > _ROWS_SHOWN:
            lines.append(f"  and {counted(len(surface['holes']) - _ROWS_SHOWN, 'smaller hole')}")
        if surface["mosaic"]:
            lines.append(f"  Mosaic: {surface['mosaic']}")
    return lines
