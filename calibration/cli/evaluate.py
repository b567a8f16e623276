"""edge-calibrate evaluate"""

import json
from pathlib import Path

import click

from calibration.cli import _shared
from edge.errors import InputError
from edge.records.counts import counted

_LINES = {
    "accuracy": "picture accuracy {:.2%}",
    "cracked_pictures_flagged": "cracked pictures flagged {:.2%}",
    "f1": "pixel F1 {:.3f}",
    "cl_iou": "clIoU {:.3f}",
    "tile_mcc": "tile MCC {:.3f}",
    "tile_recall": "cracked tiles found {:.1%}",
    "tiles_unjudged": "tiles not judged {:.1%}",
    "clean_tiles_flagged": "tiles flagged in clean pictures {:.2%}",
    "false_cracks_per_20mp": "false cracks per 20 MP of clean pictures {:.2f}",
    "false_alerts_per_20mp": "false alerts per 20 MP of clean pictures {:.2f}",
}


@click.command()
@_shared.labelled_folders
@_shared.model_option
@click.option(
    "--reliability",
    "plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw confidence against truth (.png, .svg or .pdf). Needs masks.",
)
@_shared.json_option
def command(folders: tuple[Path, ...], model_dir: Path | None, plot: Path | None, as_json: bool) -> None:
    """Score a model on labelled folders, with default settings.

    A labelled folder holds crack/ and clean/, or images/ and masks/ paired by name.
    """
    if plot:
        _shared.prepare_plot("--reliability", plot)
    from collections import Counter

    from calibration.datasets import list_examples
    from calibration.evaluation import evaluate
    from calibration.reliability import plot_reliability, reliability
    from calibration.scores import scores

    with _shared.progress_bars() as progress:
        evaluation = evaluate(progress.track(list_examples(folders), description="Scoring"), model_dir)
    sets = {str(folder): scores(counts) for folder, counts in evaluation.counts.items()}
    bands = reliability(evaluation.calls)
    if as_json:
        overall = scores(sum(evaluation.counts.values(), Counter()))
        click.echo(json.dumps(overall | {"sets": sets, "reliability": [band._asdict() for band in bands]}))
    else:
        for folder, its in sets.items():
            lines = [line.format(its[name]) for name, line in _LINES.items() if its[name] is not None]
            heading = f"{click.format_filename(folder)}: {counted(int(its['pictures'] or 0), 'picture')}"
            click.echo("\n  ".join([heading, *lines]))
    for error in evaluation.errors:
        click.echo(f"Error: {error}", err=True)
    if plot:
        if not bands:
            raise InputError("no reliability curve: no crack was found in a picture that has a mask")
        plot_reliability(bands, plot)
    if evaluation.errors:
        raise InputError(
            f"the scores leave out {counted(len(evaluation.errors), 'picture')} that could not be used"
        )
