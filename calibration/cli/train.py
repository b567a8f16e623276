"""edge-calibrate train"""

from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from calibration.cli import _papers, _shared
from edge.errors import InputError, UsageError

if TYPE_CHECKING:
    from rich.progress import Progress

    from edge.vision.model_folder import Model

DEFAULT_METHOD = "resnet-mask"


@click.command()
@_shared.labelled_folders
@_shared.model_out_option
@click.option(
    "--method",
    type=click.Choice([DEFAULT_METHOD, *_papers.METHODS]),
    default=DEFAULT_METHOD,
    show_default=True,
    help="The shipped model's, or one of the papers'.",
)
@click.option(
    "--steps",
    default=22_500,
    show_default=True,
    type=click.IntRange(1),
    help=f"Of {DEFAULT_METHOD}'s first round, with 32 samples each. The later rounds scale with it.",
)
@_papers.backbone_option
@_papers.pictures_option
@_papers.epochs_option
@_shared.seed_option
def command(
    folders: tuple[Path, ...],
    out: Path,
    method: str,
    steps: int,
    backbone: str | None,
    pictures: int | None,
    epochs: int | None,
    seed: int,
) -> None:
    """Train a crack model on labelled folders.

    The default method takes from five hours to a day and a half, by the processor. Stopped, the same command
    carries on from its last checkpoint. The papers' methods take minutes.

    \b
    edge-calibrate train data/train --out my-model
    edge-calibrate train data/train/metu --method resnet50-curvelet --out fusion
    """
    source_of = click.get_current_context().get_parameter_source
    for option in ("pictures", "epochs") if method == DEFAULT_METHOD else ("steps",):
        if source_of(option) is not ParameterSource.DEFAULT:
            raise UsageError(f"--{option} does not apply to --method {method}")
    with _shared.progress_bars() as progress:
        if method == DEFAULT_METHOD:
            model = _train_default(folders, backbone or _papers.VERIFIER_BACKBONE, out, steps, seed, progress)
        else:
            run = _papers.Run(method, backbone, pictures, epochs, seed)
            tiles = run.read(folders, progress)
            model = run.recipe(tiles, out, progress).train(run.origin(tiles))
            model.save(out)
    click.echo(f"Wrote {model.id} to {out}. Score it with: edge-calibrate evaluate FOLDER --model {out}")


def _train_default(
    folders: tuple[Path, ...], backbone: str, out: Path, steps: int, seed: int, progress: "Progress"
) -> "Model":
    from calibration.datasets import list_examples

    examples = list_examples(folders)
    if {example.cracked for example in examples} in ({True}, {False}):
        raise InputError("training needs both crack/ and clean/ pictures, or images/ with masks/")
    _shared.require_training_extra(["torch", "onnx", "safetensors", "huggingface_hub"])
    from calibration.papers.weights import load_weights
    from calibration.training.recipe import train

    return train(examples, load_weights(backbone), out, steps, seed, progress)
