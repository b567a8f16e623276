"""edge-calibrate bench"""

import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from calibration.cli import _shared
from edge.cli.start_up import tune_process
from edge.records.counts import counted

if TYPE_CHECKING:
    from edge.config import Config

STAGED_FRAMES = 5


@click.command()
@click.argument("inputs", nargs=-1, type=click.Path(path_type=Path), metavar="[PHOTO|FOLDER]...")
@click.option("--config", "config_file", type=click.Path(path_type=Path), help="For its model and [compute].")
@_shared.model_option
@click.option("--frames", default=12, show_default=True, type=click.IntRange(1, 200), help="At most.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(
    inputs: tuple[Path, ...], config_file: Path | None, model_dir: Path | None, frames: int, as_json: bool
) -> None:
    """Time this computer, stage by stage.

    Uses your photographs, or else simulated 20 MP frames. Logs and publishes nothing.
    """
    tune_process()  # as edge-capture does
    from calibration.bench.command import time_command
    from calibration.bench.stages import time_stages
    from edge.config import load_config
    from edge.pictures.folders import every_photograph

    config = load_config(config_file, {"model": model_dir} if model_dir else {})
    with TemporaryDirectory() as scratch:
        photographs = (
            every_photograph(inputs)[:frames] if inputs else _simulated(Path(scratch), frames, config)
        )
        stages = time_stages(photographs[:STAGED_FRAMES], config)
        alone, batch = (time_command(some, config) for some in (photographs[:1], photographs))
    if as_json:
        figures = asdict(batch) | {"first_result_s": alone.first_result_s, "frames": len(photographs)}
        click.echo(json.dumps(figures | {"stages": {name: asdict(cost) for name, cost in stages.items()}}))
        return
    threads = counted(config.compute.threads, "thread")
    click.echo(f"{counted(len(photographs), 'frame')}, {threads}, {config.compute.provider}")
    click.echo(f"{'Stage':10}{'Elapsed ms':>12}{'Processor ms':>14}")
    for name, cost in stages.items():
        click.echo(f"{name:10}{cost.elapsed_ms:12.1f}{cost.processor_ms:14.1f}")
    click.echo(f"From typing the command to one result: {alone.first_result_s:.2f} s")
    if batch.frame_s:
        click.echo(f"In a batch, where the stages overlap: {batch.frame_s:.3f} s a frame")
    if batch.peak_mb:
        click.echo(f"Peak memory: {batch.peak_mb:.0f} MB")


def _simulated(folder: Path, count: int, config: "Config") -> list[Path]:
    import cv2

    from edge.synthetic.scene import draw_scene

    paths = [folder / f"{seed}.jpg" for seed in range(count)]
    with _shared.progress_bars() as progress:
        for seed, path in enumerate(progress.track(paths, description="Drawing")):
            grey = draw_scene(seed, config.sim.width_px, config.sim.height_px).grey
            cv2.imwrite(str(path), grey, [cv2.IMWRITE_JPEG_QUALITY, config.camera.jpeg_quality])
    return paths
