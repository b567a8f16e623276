"""The deletion check on real cracked tiles: python -m benchmarks.explain FOLDER... [--model DIR]"""

import json
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click
import numpy as np

from calibration.cli._shared import labelled_folders, model_option, seed_option
from calibration.datasets import list_examples
from calibration.explain.explanation import NAMES, explain
from calibration.explain.subject import Subject
from calibration.explain.tiles import subject_of, window_of
from calibration.scores import tile_truth
from edge.vision.model_folder import Model


def cracked_tiles(folder: Path, model: Model, seed: int) -> Iterator[Subject]:
    """One tile of each picture, in random order, that both its label and the model call cracked."""
    rng, examples = np.random.default_rng(seed), list_examples([folder])
    for example in (examples[index] for index in rng.permutation(len(examples))):
        grey, label = example.read()
        tiles = [(0, 0)] if label is None else np.argwhere(tile_truth(label)[0])
        if len(tiles):
            row, column = tiles[rng.integers(len(tiles))]
            subject = subject_of(model, grey, window_of((row, column), grey.shape))
            if subject.read(subject.tile).score >= model.manifest.threshold:
                yield subject


def measure(folder: Path, model: Model, count: int, samples: int, seed: int) -> dict[str, Any]:
    explanations, times_s = [], []
    for subject in islice(cracked_tiles(folder, model, seed), count):
        started_s = time.process_time()
        explanations.append(explain(subject, samples, seed + len(explanations)))
        times_s.append(time.process_time() - started_s)
    scores = np.array([explanation.score for explanation in explanations])
    result = {"folder": str(folder), "tiles": len(scores), "score": round(scores.mean(), 3)}
    for key in NAMES:
        heats = [explanation.heats[key] for explanation in explanations]
        pointed, random = np.array([(heat.score_hidden, heat.score_random_hidden) for heat in heats]).T
        result[key] = {
            "drop": round((scores - pointed).mean(), 3),
            "random_drop": round((scores - random).mean(), 3),
            "tiles_no_longer_cracked": int((pointed < model.manifest.threshold).sum()),
        }
    return result | {"longest_cpu_s": round(max(times_s), 1)}


@click.command()
@labelled_folders
@click.option("--tiles", "count", default=10, show_default=True, help="From each folder.")
@click.option("--samples", default=200, show_default=True, help="For LIME.")
@model_option
@seed_option
def main(folders: tuple[Path, ...], count: int, samples: int, model_dir: Path | None, seed: int) -> None:
    model = Model.load(model_dir)
    for folder in folders:
        click.echo(json.dumps(measure(folder, model, count, samples, seed)))


if __name__ == "__main__":
    main()
