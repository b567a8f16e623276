"""edge-calibrate cross-validate"""

import json
from pathlib import Path

import click

from calibration.cli import _papers, _shared


@click.command()
@_shared.labelled_folders
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for tables.md, confusion.png and roc.png.",
)
@click.option(
    "--method", type=click.Choice(list(_papers.METHODS)), default="resnet50-curvelet", show_default=True
)
@click.option("--folds", default=10, show_default=True, type=click.IntRange(2))
@click.option("--by-picture", is_flag=True, help="Take every file as a photograph of its own.")
@_papers.backbone_option
@_papers.pictures_option
@_papers.epochs_option
@_shared.seed_option
@_shared.json_option
def command(
    folders: tuple[Path, ...],
    out: Path,
    method: str,
    folds: int,
    by_picture: bool,
    backbone: str | None,
    pictures: int | None,
    epochs: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Give the papers' tables and plots for your pictures.

    Every step is fitted inside its fold, and pieces of one photograph stay in one fold.

    \b
    edge-calibrate cross-validate data/train/metu --out tables
    """
    run = _papers.Run(method, backbone, pictures, epochs, seed)
    with _shared.progress_bars() as progress:
        tiles = run.read(folders, progress)
        from calibration.papers.cross_validation import cross_validate, grouped
        from calibration.papers.tables import markdown, plot_confusion, plot_roc

        recipe = run.recipe(grouped(tiles, folds, by_picture), out, progress)
        steps = cross_validate(recipe, folds, seed, progress)
    *_, (name, outcome) = steps.items()
    tables = f"{method}, {folds} folds: {run.origin(tiles)}.\n\n{markdown(steps)}"
    (out / "tables.md").write_text(tables, "utf-8")
    plot_confusion(name, outcome, out / "confusion.png")
    plot_roc(steps, out / "roc.png")
    if as_json:
        by_step = {name: each.scores() for name, each in steps.items()}
        by_fold = [each.scores() for each in outcome.by_fold()]
        click.echo(json.dumps(outcome.scores() | {"steps": by_step, "folds": by_fold}))
    else:
        click.echo(tables, nl=False)
    click.echo(f"Wrote tables.md, confusion.png and roc.png to {out}.", err=True)
