"""The `edge-capture` command: its flags, and which job they ask for."""

import os
import stat
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from edge.cli.analysis_options import analysis_options, analysis_overrides
from edge.cli.failures import PlainCommand
from edge.errors import UsageError

_INTERRUPTED = 130
_CONFIG_KEYS = {
    "camera": "camera.name",
    "camera_path": "camera.path",
    "interval": "trigger.interval_s",
    "data": "data",
    "survey": "survey",
    "device": "device",
    "mqtt": "mqtt.url",
}
_PATH = click.Path(path_type=Path, readable=False)


@click.command(cls=PlainCommand)
@click.argument("inputs", nargs=-1, type=_PATH, metavar="[PHOTO|FOLDER]...")
@click.option("--camera", metavar="NAME", help="sim, blackfly, aravis, picamera, e8, folder or video.")
@click.option("--camera-path", type=_PATH, help="The folder to watch, or the video file or device.")
@click.option("--once", is_flag=True, help="Take one frame, through the service if it is running.")
@click.option("--interval", type=float, metavar="SECONDS", help="Time between the daemon's frames.")
@click.option("--config", type=_PATH, metavar="FILE", help="[default: /etc/edge-capture/config.toml]")
@click.option("--data", type=_PATH, metavar="DIR", help="The log and pictures.  [default: ./edge-data]")
@click.option("--survey", metavar="NAME", help="[default: the folder's name, or the camera's last survey]")
@click.option("--device", metavar="NAME", help="[default: the host name]")
@click.option("--mqtt", metavar="URL", help="Publish to mqtt://HOST:PORT or mqtts://HOST:PORT.")
@analysis_options
@click.option("--save", type=_PATH, metavar="DIR", help="Also write each frame's mask and overlay there.")
@click.option("--json", "as_json", is_flag=True, help="Print one record per frame, and nothing else.")
@click.option("--check", is_flag=True, help="Test each configured part, and say what to fix.")
@click.option("--lights-off", is_flag=True, help="Switch the configured lights off, and exit.")
@click.version_option(package_name="edge-capture")
def main(inputs: tuple[Path, ...], save: Path | None, as_json: bool, **flags: Any) -> None:
    """Find and measure cracks in concrete, in photographs or with a camera.

    \b
      edge-capture photos/ --mm-per-px 0.1 --save overlays/
      edge-capture --camera sim --once
      edge-capture --camera blackfly --interval 2      run as the daemon

    Exit status: 0 all done, cracks or not; 1 an input or device failed; 2 wrong usage or config.
    """
    from edge.cli.start_up import quick_imports, quick_vision_imports, tune_process

    tune_process()
    with quick_imports():
        from edge.config import load_config

    jobs = [f"--{name.replace('_', '-')}" for name in ("once", "check", "lights_off") if flags[name]]
    if len(jobs) > 1:
        raise UsageError(f"give {jobs[0]} or {jobs[1]}, not both")
    if inputs and (flags["camera"] or flags["check"] or flags["lights_off"]):
        raise UsageError(f"give photographs or {'--camera' if flags['camera'] else jobs[0]}, not both")
    config = load_config(flags["config"], _overrides(flags))
    if not (inputs or config.camera.name or flags["check"] or flags["lights_off"]):
        raise UsageError("name photographs or folders, or a camera with --camera; see --help")
    if flags["lights_off"]:
        from edge.devices.lights import Lights

        Lights(config).close()
        click.echo("The lights are off." if config.lights.pins else "No lights are configured.", err=True)
        return
    _share_with_group(config.data)
    try:
        with quick_vision_imports():
            from edge.cli.terminal import Terminal

            job = _chosen_job(inputs, save, flags)
        succeeded = job(config, Terminal(as_json=as_json))
    except KeyboardInterrupt:
        click.echo(
            "Interrupted. What was printed is in the log; the same command takes up the rest.", err=True
        )
        sys.exit(_INTERRUPTED)
    sys.exit(0 if succeeded else 1)


def _chosen_job(inputs: tuple[Path, ...], save: Path | None, flags: dict[str, Any]) -> Callable[..., bool]:
    """Photographs need not wait for the cameras' modules to load."""
    if flags["check"]:
        from edge.cli.jobs import check

        return check.run
    if inputs:
        from edge.cli.jobs import batch

        return partial(batch.run, inputs, save=save)
    from edge.cli.jobs import daemon, once

    return partial(once.run if flags["once"] else daemon.run, save=save)


def _share_with_group(data: Path) -> None:
    """In a folder that a group shares, what an operator creates must stay writable by the service."""
    shared = stat.S_ISGID | stat.S_IWGRP
    if data.is_dir() and data.stat().st_mode & shared == shared:
        os.umask(os.umask(0) & ~stat.S_IRWXG)


def _overrides(flags: dict[str, Any]) -> dict[str, Any]:
    given = {key: flags[flag] for flag, key in _CONFIG_KEYS.items() if flags[flag] is not None}
    if "trigger.interval_s" in given:
        given["trigger.on"] = "interval"
    return given | analysis_overrides(flags)
