"""edge-calibrate gate"""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from calibration.cli._shared import json_option, model_option, prepare_plot, progress_bars
from edge.errors import InputError, UsageError
from edge.records.counts import counted

if TYPE_CHECKING:
    from calibration.datasets import Example

_Result = TypeVar("_Result")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--plot",
    default="gate-study.png",
    show_default=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to draw the study: .png, .svg or .pdf.",
)
@click.option(
    "--clean",
    type=click.Path(file_okay=False, path_type=Path),
    help="Copy the pictures that pass to this new folder.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 100, min_open=True),
    help="For --clean, in place of the recommended one.",
)
@click.option(
    "--pictures",
    default=200,
    show_default=True,
    type=click.IntRange(2),
    help="Study at most this many, spread over the folder.",
)
@model_option
@json_option
def command(
    folder: Path,
    plot: Path,
    clean: Path | None,
    threshold: float | None,
    pictures: int,
    model_dir: Path | None,
    as_json: bool,
) -> None:
    """Study how noise and blur hurt detection, and recommend a BRISQUE threshold.

    FOLDER holds crack/ and clean/, or images/ and masks/.

    \b
    edge-calibrate gate site-photos --clean site-photos-good
    """
    _check_cleaning(folder, clean, threshold)
    prepare_plot("--plot", plot)
    from concurrent.futures import ThreadPoolExecutor

    import numpy as np
    from rich.console import Console

    from calibration.datasets import list_examples
    from calibration.gate.cleaning import copy_example, passes
    from calibration.gate.report import plot_study, recommendation, study_tables
    from calibration.gate.study import Study, sample_picture
    from edge.config.gate import GateSettings
    from edge.vision.gate import Gate
    from edge.vision.inspector import Inspector

    examples, failed = list_examples([folder]), set[Path]()
    studied = [
        examples[index]
        for index in np.linspace(0, len(examples) - 1, min(pictures, len(examples)), dtype=int)
    ]
    inspector, rng = Inspector(model_dir, GateSettings()), np.random.default_rng(0)
    sampled = _each(studied, "Studying", lambda example: sample_picture(example, inspector, rng), failed)
    study = Study.of([samples for _, samples in sampled])
    record = study.as_record() | {"plot": str(plot)}
    plot_study(study, plot)
    summary = [recommendation(record), f"Plot: {plot}"]

    if clean:
        gate, limit = Gate(GateSettings()), threshold or float(record["recommended_threshold"])
        with ThreadPoolExecutor(2) as pool:
            verdicts = _each(examples, "Cleaning", lambda example: passes(example, gate, pool, limit), failed)
            passing = [example for example, passed in verdicts if passed]
        clean.mkdir(parents=True, exist_ok=True)
        for example in passing:
            copy_example(example, folder, clean)
        record["cleaned"] = {
            "folder": str(clean),
            "threshold": limit,
            "copied": len(passing),
            "of": len(examples),
        }
        offered = counted(len(examples), "picture")
        summary.append(f"Copied {len(passing)} of {offered} to {clean} (BRISQUE < {limit:g}).")

    if as_json:
        click.echo(json.dumps(record))
    else:
        Console().print(*study_tables(record))
        click.echo("\n".join(summary))
    if failed:
        raise SystemExit(1)


def _check_cleaning(folder: Path, clean: Path | None, threshold: float | None) -> None:
    if threshold and not clean:
        raise UsageError("--threshold only applies to --clean")
    if clean and clean.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"--clean {clean} is inside {folder}, where the copies would be read as more input")
    if clean and clean.exists() and any(clean.iterdir()):
        raise UsageError(f"--clean {clean} already holds files: name a new folder")


def _each(
    examples: Sequence["Example"], doing: str, work: Callable[["Example"], _Result], failed: set[Path]
) -> Iterator[tuple["Example", _Result]]:
    """A picture that cannot be read gets one line, once, and the rest go on."""
    with progress_bars() as bars:
        for example in bars.track(examples, description=doing):
            try:
                if example.path not in failed:
                    yield example, work(example)
            except InputError as error:
                failed.add(example.path)
                click.echo(f"Error: {error}", err=True)
