"""edge-calibrate train"""

from pathlib import Path

import click

from calibration.cli import _shared
from edge.errors import InputError


@click.command()
@_shared.labelled_folders
@_shared.model_out_option
@click.option("--method", type=click.Choice(["resnet-mask"]), default="resnet-mask", show_default=True)
@click.option(
    "--steps", default=60_000, show_default=True, type=click.IntRange(1), help="Of 16 samples each."
)
@_shared.seed_option
def command(folders: tuple[Path, ...], out: Path, method: str, steps: int, seed: int) -> None:
    """Train a crack model on labelled folders.

    The default run takes about an hour on one fast core. Stopped, the same command carries on from its
    last checkpoint.

    \b
    edge-calibrate train data/train --out my-model
    """
    from calibration.datasets import list_examples

    examples = list_examples(folders)
    if {example.cracked for example in examples} in ({True}, {False}):
        raise InputError("training needs both crack/ and clean/ pictures, or images/ with masks/")
    _shared.require_training_extra()
    from calibration.training.recipe import train

    with _shared.progress_bars() as progress:
        model = train(examples, out, steps, seed, progress)
    click.echo(f"Wrote {model.id} to {out}. Score it with: edge-calibrate evaluate FOLDER --model {out}")
