"""What `train` and `cross-validate` have in common for the papers' methods."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, NamedTuple

import click

from calibration.cli import _shared
from edge.errors import InputError, UsageError
from edge.records.counts import counted

if TYPE_CHECKING:
    from rich.progress import Progress

    from calibration.papers.recipes import Recipe
    from calibration.papers.tiles import Cases


class Needs(NamedTuple):
    backbone: str
    most_pictures: int  # about 4 GB of memory
    default_pictures: int | None = None  # None for all
    default_epochs: int | None = None  # None if no network is trained


VERIFIER_BACKBONE = "timm/resnet18.a1_in1k"  # of the default method
METHODS = {
    "resnet50-curvelet": Needs("timm/resnet50.a1_in1k", 40_000),
    "sobel-svm": Needs("timm/resnet50.a1_in1k", 15_000),
    "vgg16": Needs("timm/vgg16.tv_in1k", 2_000, default_pictures=200, default_epochs=10),
}

backbone_option = click.option(
    "--backbone",
    metavar="NAME|FILE",
    help="Pretrained weights: a Hugging Face name or a safetensors file. Default: the method's own.",
)
pictures_option = click.option(
    "--pictures",
    type=click.IntRange(1),
    help=f"Use this many, drawn evenly from the classes. "
    f"Default: all; {METHODS['vgg16'].default_pictures} for vgg16.",
)
epochs_option = click.option(
    "--epochs", type=click.IntRange(1), help=f"Of vgg16. Default: {METHODS['vgg16'].default_epochs}."
)


@dataclass(frozen=True)
class Run:
    """One run's options; None stands for the method's default."""

    method: str
    backbone: str | None
    pictures: int | None
    epochs: int | None
    seed: int

    def read(self, folders: tuple[Path, ...], progress: "Progress") -> "Cases":
        """Everything that can be wrong with the pictures shows here."""
        from calibration.datasets import list_examples
        from calibration.papers.tiles import choose_examples, read_tiles

        needs = METHODS[self.method]
        if self.epochs and not needs.default_epochs:
            raise UsageError(f"--epochs does not apply to {self.method}, which leaves its network as it is")
        examples = list_examples(folders)
        chosen = choose_examples(
            examples, self.pictures or needs.default_pictures or len(examples), self.seed
        )
        if len(chosen) > needs.most_pictures:
            raise InputError(f"{self.method} takes at most {needs.most_pictures} pictures; set --pictures")
        packages = ["onnx", "sklearn", "safetensors", "huggingface_hub"]
        _shared.require_training_extra(packages + ["torch"] * bool(needs.default_epochs))
        click.echo(f"Reading {len(chosen)} of {counted(len(examples), 'picture')}.", err=True)
        return read_tiles(progress.track(chosen, description="Reading"))

    def recipe(self, tiles: "Cases", out: Path, progress: "Progress") -> "Recipe":
        out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out).close()  # better to learn now that nothing can be written there
        from calibration.papers.recipes import RECIPES
        from calibration.papers.weights import load_weights

        needs = METHODS[self.method]
        click.echo(f"{self.method}: {self.origin(tiles)}.", err=True)
        weights = load_weights(self.backbone or needs.backbone)
        return RECIPES[self.method](
            tiles, weights, self.epochs or needs.default_epochs or 0, self.seed, progress
        )

    def origin(self, tiles: "Cases") -> str:
        needs = METHODS[self.method]
        backbone = self.backbone or needs.backbone
        epochs = (
            f" for {counted(self.epochs or needs.default_epochs, 'epoch')}" if needs.default_epochs else ""
        )
        return (
            f"{Path(backbone).name if Path(backbone).is_file() else backbone} on {tiles.cracked.sum()} "
            f"cracked and {(~tiles.cracked).sum()} clean tiles{epochs} with seed {self.seed}"
        )
