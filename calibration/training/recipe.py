"""The whole way from labelled pictures to a model: network, int8 export, head."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from rich.progress import Progress

from calibration.datasets import Example
from calibration.head import collect_cases, fit_head
from calibration.training.export import export
from calibration.training.fitting import SAMPLE_PX, fit_network
from calibration.training.labels import UNSURE
from calibration.training.samples import Sampler
from edge.errors import InputError
from edge.records.arrays import Grey, Mask
from edge.vision.head import HEAD_FILE
from edge.vision.model_folder import Model
from edge.vision.network import Network

FOLDS = 10  # the network never sees the first, so the head can learn how it errs on new pictures
RANGE_PICTURES = 200
HEAD_SAMPLE_PX = 384
HEAD_CRACKED_SHARE = 0.25  # most of a structure is sound, and `confidence` has to know it
HEAD_PLAIN_SHARE = 0.06  # or the head would take every even, dark line for a cable
HEAD_SCUFFED_SHARE = 0.1
STEPS_PER_HEAD_SAMPLE = 5
FEWEST_HEAD_SAMPLES = 300
THRESHOLD = 0.5


def train(examples: Sequence[Example], out: Path, steps: int, seed: int, progress: Progress) -> Model:
    """Writes the model to `out`, and its unquantised twin to `out/float`."""
    cv2.setNumThreads(1)  # the samples are too small to share out
    held_out = [example for example in examples if example.fold(FOLDS) == 0]
    taught = [example for example in examples if example.fold(FOLDS) != 0]
    samplers = [Sampler(progress.track(part, description="Reading")) for part in (taught, held_out)]
    out.mkdir(parents=True, exist_ok=True)
    checkpoint = out / f"checkpoint-{len(examples)}-{steps}-{seed}.pt"
    task = progress.add_task("Network", total=steps)
    network = fit_network(
        samplers[0], steps, seed, checkpoint, lambda step: progress.update(task, completed=step)
    )

    rng = np.random.default_rng(seed)
    typical = [samplers[0].draw(rng, SAMPLE_PX, True).grey for _ in range(RANGE_PICTURES)]
    int8, unquantised = (export(network, typical, int8=int8) for int8 in (True, False))
    count = max(steps // STEPS_PER_HEAD_SAMPLE, FEWEST_HEAD_SAMPLES)
    pictures = _head_pictures(rng, examples, samplers, count)
    cases = collect_cases(Network(int8), progress.track(pictures, len(examples) + count, description="Head"))
    if len(set(cases.true)) < 2:
        raise InputError(f"the network learnt too little in {steps} steps to fit a head; raise --steps")
    head = {HEAD_FILE: fit_head(cases.descriptions, cases.true, seed)}

    origin = f"trained on {len(examples)} pictures for {steps} steps with seed {seed}"
    Model.of("resnet-mask", unquantised | head, THRESHOLD, f"{origin}; not quantised").save(out / "float")
    model = Model.of("resnet-mask", int8 | head, THRESHOLD, origin)
    model.save(out)
    return model


def _head_pictures(
    rng: Generator, examples: Sequence[Example], samplers: Sequence[Sampler], count: int
) -> Iterator[tuple[Grey, Mask | None]]:
    yield from (example.read() for example in examples)
    for number in range(count):
        sampler, kind = samplers[number % 2], rng.random()
        if kind < HEAD_PLAIN_SHARE:
            sample = sampler.draw_plain(rng, HEAD_SAMPLE_PX)
        elif kind < HEAD_PLAIN_SHARE + HEAD_SCUFFED_SHARE:
            sample = sampler.draw_scuffed(rng, HEAD_SAMPLE_PX)
        else:
            sample = sampler.draw(rng, HEAD_SAMPLE_PX, rng.random() < HEAD_CRACKED_SHARE)
        yield sample.grey, None if (sample.labels == UNSURE).all() else sample.labels
