"""edge-calibrate train-gate"""

from pathlib import Path

import click

from calibration.cli._shared import labelled_folders, require_training_extra, seed_option
from edge.records.counts import counted


@click.command("train-gate")
@labelled_folders
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The .npz to write."
)
@click.option(
    "--tiles",
    default=100_000,
    show_default=True,
    type=click.IntRange(100, 2_000_000),
    help="How many spoilt tiles to learn from.",
)
@seed_option
def command(folders: tuple[Path, ...], out: Path, tiles: int, seed: int) -> None:
    """Rebuild the gate's network from labelled folders of good photographs.

    \b
    edge-calibrate train-gate data/train --out edge/vision/gate/data/network.npz
    """
    require_training_extra()
    from calibration.datasets import list_examples
    from calibration.gate.training import train_gate

    pictures = list_examples(folders)
    out.parent.mkdir(parents=True, exist_ok=True)
    click.echo(
        f"Spoiling {counted(tiles, 'tile')} of {counted(len(pictures), 'picture')}, "
        "about a minute for each 20,000.",
        err=True,
    )
    rates = train_gate(pictures, tiles, seed, out)
    click.echo(f"Wrote {out}. On tiles of photographs that were held out:")
    for fault, rate in rates.items():
        click.echo(f"  {fault:12} {rate.refused:5.1%} false alarms, {rate.passed:5.1%} missed")
