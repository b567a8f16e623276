"""edge-calibrate adapt"""

import json
from dataclasses import asdict
from pathlib import Path

import click

from calibration.cli import _shared
from edge.errors import UsageError
from edge.records.counts import counted


@click.command()
@click.argument("folders", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--data", type=click.Path(file_okay=False, path_type=Path), help="Learn from this log's reviews."
)
@click.option("--survey", help="Only from this survey of the log.")
@_shared.model_out_option
@_shared.model_option
@_shared.seed_option
@_shared.json_option
def command(
    folders: tuple[Path, ...],
    data: Path | None,
    survey: str | None,
    out: Path,
    model_dir: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Refit a model's head to your own site.

    Confirm and reject findings in edge-survey view, or sort a few dozen pictures into crack/ and clean/,
    or both. Needs no PyTorch.

    \b
    edge-calibrate adapt --data edge-data --out pier-4-model
    edge-calibrate adapt pier-4-sorted --out pier-4-model
    """
    from calibration.adaptation import FOLDS, adapt, check_adaptable, check_enough
    from calibration.datasets import list_examples
    from calibration.reviewed import list_judged
    from edge.vision.model_folder import Model

    if data is None and (survey or not folders):
        raise UsageError("give a reviewed log with --data, or folders of sorted pictures")
    examples, model = list_examples(folders), Model.load(model_dir)
    judged = list_judged(data, survey) if data else []
    check_adaptable(model)
    check_enough(examples, judged)
    with _shared.progress_bars() as progress:
        pictures = progress.track(examples, description="Reading") if examples else []
        frames = progress.track(judged, description="Reading reviewed frames") if judged else []
        result = adapt(model, pictures, frames, seed)
    result.model.save(out)
    trials = {"before": result.before, "after": result.after}
    if as_json:
        counts = {"cracked": result.cracked, "clean": result.clean, "helped": result.helped}
        click.echo(json.dumps({name: asdict(trial) for name, trial in trials.items()} | counts))
        return
    click.echo(f"{result.cracked} examples with a crack and {result.clean} without, in {FOLDS} folds:")
    for name, trial in trials.items():
        click.echo(
            f"  {name:6} accuracy {trial.accuracy:.1%}, MCC {trial.mcc:.2f}, {trial.missed} missed, "
            f"{trial.false_alarms} wrongly flagged, {counted(trial.false_cracks, 'false crack')}"
        )
    if result.helped:
        click.echo(f"It helped. Use it with: edge-capture --model {out}")
    else:
        cause = "It would miss too many real cracks" if result.misses_more else "It did not help"
        click.echo(f"{cause}, so {out} holds the model unchanged. Add examples that it gets wrong.")
