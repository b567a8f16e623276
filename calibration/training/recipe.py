"""The whole way from labelled pictures to a model: networks, int8 export, head."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from rich.progress import Progress

from calibration.datasets import Example
from calibration.head import CaseFinder, fit_head
from calibration.papers.weights import Weights
from calibration.training import lessons
from calibration.training.export import export
from calibration.training.fitting import fit
from calibration.training.hard_samples import draw_close, draw_mixed, draw_plain
from calibration.training.labels import UNSURE, Labelled
from calibration.training.network import CrackNetwork, Screen
from calibration.training.review import reviewed
from calibration.training.samples import Sampler
from calibration.training.stock import SAMPLE_PX
from calibration.training.verifier import Verifier
from edge.errors import InputError
from edge.vision.head import HEAD_FILE
from edge.vision.model_folder import Model

FOLDS = 10  # the networks never see the first, so the head can learn how they err on new pictures
RANGE_PICTURES = 200
HEAD_SAMPLE_PX = 384
HEAD_CRACKED_SHARE = 0.25  # most of a structure is sound, and `confidence` has to know it
HEAD_PLAIN_SHARE = 0.05  # or the head would take every even, dark line for a cable
HEAD_CLOSE_SHARE = 0.05  # or it would seldom meet what only the pass from afar sees
HEAD_SAMPLES_PER_STEP = 2
HEAD_TURNS = 3  # of each photograph, so that drawn samples do not swamp them
FEWEST_HEAD_SAMPLES = 300
THRESHOLD = 0.5


def train(
    examples: Sequence[Example], pretrained: Weights, out: Path, steps: int, seed: int, progress: Progress
) -> Model:
    """Writes the model to `out`, and its unquantised twin to `out/float`."""
    cv2.setNumThreads(1)  # the samples are too small to share out
    torch.manual_seed(seed)
    network, screen, verifier = CrackNetwork(), Screen(), Verifier(pretrained)
    held_out = [example for example in examples if example.fold(FOLDS) == 0]
    taught = [example for example in examples if example.fold(FOLDS) != 0]
    samplers = [Sampler(progress.track(part, description="Reading")) for part in (taught, held_out)]
    out.mkdir(parents=True, exist_ok=True)
    course = {
        "First round": lessons.first_round(network, samplers[0], steps),
        "Second round": lessons.second_round(network, screen, samplers[0], steps),
        "Verifier": lessons.verifying(verifier, samplers[0], steps),
    }
    for number, (name, lesson) in enumerate(course.items()):
        checkpoint = out / f"checkpoint-{len(examples)}-{steps}-{seed}-{number}.pt"
        task = progress.add_task(name, total=lesson.steps)
        for step in fit(lesson, seed + number, checkpoint):
            progress.update(task, completed=step)
        if number == 0:
            for sampler in samplers:
                sampler.relabel(partial(reviewed, network.trunk))

    rng = np.random.default_rng(seed)
    typical = [samplers[0].draw(rng, SAMPLE_PX, True).grey for _ in range(RANGE_PICTURES)]
    int8, unquantised = (export(screen, network, verifier, typical, int8=int8) for int8 in (True, False))
    count = max(round(steps * HEAD_SAMPLES_PER_STEP), FEWEST_HEAD_SAMPLES)
    pictures = progress.track(
        _head_pictures(rng, samplers, count), HEAD_TURNS * len(examples) + count, description="Head"
    )
    cases = CaseFinder(int8).cases_in(
        (each.grey, None if (each.labels == UNSURE).all() else each.labels) for each in pictures
    )
    if len(set(cases.true)) < 2:
        raise InputError(f"the network learnt too little in {steps} steps to fit a head; raise --steps")
    head = {HEAD_FILE: fit_head(cases.descriptions, cases.true, seed)}

    origin = f"trained on {len(examples)} pictures for {steps} steps with seed {seed}"
    Model.of("resnet-mask", unquantised | head, THRESHOLD, f"{origin}; not quantised").save(out / "float")
    model = Model.of("resnet-mask", int8 | head, THRESHOLD, origin)
    model.save(out)
    return model


def _head_pictures(rng: Generator, samplers: Sequence[Sampler], count: int) -> Iterator[Labelled]:
    for sampler in samplers:
        for picture, turns in product(sampler.photographs, range(HEAD_TURNS)):
            yield Labelled(*(np.rot90(each, turns).copy() for each in (picture.grey, picture.labels)))
    for number in range(count):
        sampler = samplers[number % 2]
        choice, cracked = rng.random(), rng.random() < HEAD_CRACKED_SHARE
        if choice < HEAD_PLAIN_SHARE:
            yield draw_plain(sampler, rng, HEAD_SAMPLE_PX)
        elif choice < HEAD_PLAIN_SHARE + HEAD_CLOSE_SHARE:
            yield draw_close(sampler, rng, 2 * HEAD_SAMPLE_PX, cracked)
        else:
            yield draw_mixed(sampler, rng, HEAD_SAMPLE_PX, cracked)
