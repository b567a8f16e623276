"""edge-calibrate focus"""

import contextlib
import itertools
import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from calibration.cli._shared import json_option, prepare_plot

if TYPE_CHECKING:
    from collections.abc import Callable

    from click.decorators import FC

    from edge.config import Config

_FILE = click.Path(dir_okay=False, path_type=Path)
_BAR_WIDTH = 40


def _size(ctx: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 1e-4 <= value <= 1e7:
        raise click.BadParameter(f"{value:g} is impossible; it must be above 0 (from 0.0001 to 10,000,000)")
    return value


def _size_option(name: str, text: str) -> "Callable[[FC], FC]":
    return click.option(name, type=float, callback=_size, help=text)


@click.command()
@_size_option("--focal-mm", "The lens's focal length.")
@_size_option("--f-number", "Its aperture.")
@_size_option("--focus-mm", "The distance that it is focused at.")
@_size_option("--pixel-um", "The sensor's pixel pitch.")
@click.option("--width-px", type=int, help="The sensor's width.")
@click.option("--height-px", type=int, help="The sensor's height.")
@_size_option("--near-mm", "The near end of the working range.")
@_size_option("--far-mm", "Its far end.")
@_size_option("--distance-mm", "Where to give the scale and field of view; by default the far end.")
@_size_option("--circle-mm", "The circle of confusion; by default the sensor's diagonal over 1500.")
@_size_option("--crack-mm", "Recommend a setting that shows cracks this fine throughout the range.")
@_size_option("--exposure-us", "For the fastest travel speed; by default the config's.")
@click.option("--plot", type=_FILE, help="Draw blur and resolution against distance (.png, .svg or .pdf).")
@click.option("--live", is_flag=True, help="Show the camera's sharpness while you turn the focus ring.")
@click.option("--camera", help="For --live; by default the config's.")
@click.option("--frames", type=click.IntRange(min=1), help="Stop --live after this many.")
@click.option("--config", "config_path", type=_FILE, help="Take the rig from this file.")
@json_option
def command(
    config_path: Path | None,
    camera: str | None,
    live: bool,
    frames: int | None,
    plot: Path | None,
    as_json: bool,
    distance_mm: float | None,
    circle_mm: float | None,
    crack_mm: float | None,
    exposure_us: float | None,
    **optics: float | None,
) -> None:
    """Depth of field, scale and blur of a sensor and lens.

    What is not given comes from the config, or else is the rig paper's: 5472×3648 pixels of 2.4 µm, and
    8 mm at f/8, focused at 250 mm, working from 200 to 350 mm.

    \b
    edge-calibrate focus --focal-mm 16 --focus-mm 500 --plot focus.png
    edge-calibrate focus --near-mm 200 --far-mm 300 --crack-mm 0.15 --exposure-us 500
    """
    from calibration import focus
    from edge.config import load_config

    given = {name: value for name, value in optics.items() if value is not None}
    added = focus.assumptions(given, distance_mm, load_config(config_path).optics)
    overrides = {f"optics.{name}": value for name, value in (added | given).items()}
    config = load_config(config_path, overrides | ({"camera.name": camera} if camera else {}))
    if live:
        _show_sharpness(config, frames)
        return

    usual_mm = given["focus_mm"] if "far_mm" in added and not distance_mm else config.optics.far_mm
    figures = focus.describe(config.optics, distance_mm or usual_mm, circle_mm)
    if crack_mm:
        exposure_us = exposure_us or config.camera.exposure_us
        advice = asdict(focus.recommend(config.optics, crack_mm, exposure_us))
        figures["recommendation"] = advice | {"crack_mm": crack_mm, "exposure_us": exposure_us}
    if plot:
        prepare_plot("--plot", plot)
        focus.plot(config.optics, plot)
    click.echo(json.dumps(figures) if as_json else _as_text(figures))


def _as_text(figures: dict[str, Any]) -> str:
    limits = {name: figures[name] or math.inf for name in ("far_mm", "far_2px_mm")}
    lines = [_SUMMARY.format_map(figures | limits), *map(_ROW.format_map, figures["range"])]
    if advice := figures.get("recommendation"):
        lines.append((_POSSIBLE if advice["possible"] else _IMPOSSIBLE).format_map(advice))
    return "\n".join(lines)


_SUMMARY = """{focal_mm:g} mm at f/{f_number:g}, focused at {focus_mm:.0f} mm
Depth of field   {dof_mm:.0f} mm by the rig paper's equation, for a blur circle of {circle_px:.1f} px
Exact limits     {near_mm:.0f} to {far_mm:.0f} mm for that circle
                 {near_2px_mm:.0f} to {far_2px_mm:.0f} mm for one of 2 px
Diffraction      Airy disc of {airy_px:.1f} px
Field of view    {fov_mm:.0f} × {fov_height_mm:.0f} mm at {distance_mm:g} mm, {mm_per_px:.3g} mm per pixel

Distance mm   mm per px   Defocus px   Blur σ px   Finest crack mm"""
_ROW = (
    "{distance_mm:11.0f} {mm_per_px:11.3f} {defocus_px:12.1f} {blur_sigma_px:11.2f} {finest_crack_mm:17.3f}"
)
_POSSIBLE = """
For cracks of {crack_mm:g} mm: focus at {focus_mm:.0f} mm and use f/{f_number:g}.
With an exposure of {exposure_us:g} µs, travel no faster than {max_speed_mm_s:g} mm/s."""
_IMPOSSIBLE = """
No setting shows cracks of {crack_mm:g} mm throughout this range. The best, f/{f_number:g} focused at \
{focus_mm:.0f} mm, shows {finest_crack_mm:g} mm.
Work closer, narrow the range, or use a longer lens."""


def _show_sharpness(config: "Config", frames: int | None) -> None:
    from calibration.sharpness import sharpness
    from edge.devices.cameras import open_camera
    from edge.devices.cameras.driver import BadFrameError, NoFrameYetError, NoMoreFramesError

    click.echo("Turn the ring through the peak, then back until the bar is full. Ctrl-C ends.", err=True)
    best = 1e-6
    with contextlib.suppress(KeyboardInterrupt, NoMoreFramesError), open_camera(config) as camera:
        for _ in itertools.islice(itertools.count(), frames):
            try:
                now = sharpness(camera.capture(config.camera.timeout_s).grey)
            except (BadFrameError, NoFrameYetError) as error:
                click.echo(error, err=True)
                continue
            best = max(best, now)
            click.echo(f"sharpness {now:6.2f}  best {best:6.2f}  {'#' * round(_BAR_WIDTH * now / best)}")
