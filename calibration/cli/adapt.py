"""edge-calibrate adapt"""

import json
from dataclasses import asdict
from pathlib import Path

import click

from calibration.cli import _shared


@click.command()
@_shared.labelled_folders
@_shared.model_out_option
@_shared.model_option
@_shared.seed_option
@_shared.json_option
def command(folders: tuple[Path, ...], out: Path, model_dir: Path | None, seed: int, as_json: bool) -> None:
    """Refit a model's head to your own site.

    Sort a few dozen of its pictures into crack/ and clean/. Needs no PyTorch.

    \b
    edge-calibrate adapt pier-4-sorted --out pier-4-model
    """
    from calibration.adaptation import FOLDS, adapt, check_enough
    from calibration.datasets import list_examples
    from edge.vision.model_folder import Model

    examples, model = list_examples(folders), Model.load(model_dir)
    check_enough(examples)
    with _shared.progress_bars() as progress:
        result = adapt(model, progress.track(examples, description="Reading"), seed)
    result.model.save(out)
    trials = {"before": result.before, "after": result.after}
    if as_json:
        click.echo(
            json.dumps({name: asdict(trial) for name, trial in trials.items()} | {"helped": result.helped})
        )
        return
    click.echo(f"{len(examples)} pictures, cross-validated in {FOLDS} folds:")
    for name, trial in trials.items():
        click.echo(
            f"  {name:6} accuracy {trial.accuracy:.1%}, MCC {trial.mcc:.2f}, {trial.missed_pictures} cracked "
            f"pictures missed, {trial.false_pictures} clean ones flagged, {trial.false_cracks} false cracks"
        )
    if result.helped:
        click.echo(f"It helped. Use it with: edge-capture --model {out}")
    else:
        click.echo(f"It did not help, so {out} holds the model unchanged. Add pictures that it gets wrong.")
