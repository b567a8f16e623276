"""What the sub-commands have in common."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.errors import UsageError

if TYPE_CHECKING:
    from rich.progress import Progress

labelled_folders = click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
model_option = click.option(
    "--model",
    "model_dir",
    type=click.Path(path_type=Path),
    help="A model folder. Default: the shipped model.",
)
model_out_option = click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The model folder to write.",
)
seed_option = click.option("--seed", default=0, show_default=True, type=click.IntRange(0, 2**31))
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def require_training_extra(packages: Iterable[str] = ("torch", "onnx")) -> None:
    if missing := [name for name in packages if not find_spec(name)]:
        raise UsageError(f"training needs {', '.join(missing)}: in a checkout, run pip install '.[train]'")


def prepare_plot(flag: str, path: Path) -> None:
    """To be called before the work, so that none is lost to a file that cannot be drawn."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"{flag} {path}: the name must end in .png, .svg or .pdf")
    path.parent.mkdir(parents=True, exist_ok=True)


def progress_bars() -> "Progress":
    from calibration.progress import StderrProgress

    return StderrProgress()
