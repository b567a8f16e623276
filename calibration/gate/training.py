"""Fits the gate's network to photographs spoilt on purpose."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch

from calibration import datasets
from calibration.gate.examples import draw_example
from edge.errors import InputError
from edge.records.arrays import Floats, Grey
from edge.vision.gate.network import OUTPUTS, FaultNetwork
from edge.vision.gate.statistics import Statistics

_HIDDEN = 64
_EPOCHS = 30
_BATCH = 512
_DRAWN_TOGETHER = 8
_FOLDS = 8  # one is held out
_FAULTS = OUTPUTS[:-1]


@dataclass(frozen=True)
class ErrorRates:
    refused: float  # of the tiles without the fault
    passed: float  # of the tiles with it


@dataclass(frozen=True)
class Lessons:
    features: Floats
    labels: Floats  # tile × fault
    log_blur_range: Floats  # tile × (least, most)


def train_gate(
    pictures: Sequence[datasets.Example], tiles: int, seed: int, out: Path
) -> dict[str, ErrorRates]:
    """Writes the weights, and measures them on photographs that were held out."""
    learnt: dict[Path, list[Grey]] = defaultdict(list)
    held_out: dict[Path, list[Grey]] = defaultdict(list)
    for picture in pictures:
        (learnt if picture.fold(_FOLDS) else held_out)[picture.folder].append(picture.grey())
    if not (learnt and held_out):
        raise InputError("too few source photographs to hold some out: give a few dozen or more")
    rng = np.random.default_rng(seed)
    _fit(_draw_lessons(list(learnt.values()), tiles, rng), seed, out)
    return _error_rates(out, _draw_lessons(list(held_out.values()), max(200, tiles // 10), rng))


def _draw_lessons(sources: Sequence[Sequence[Grey]], count: int, rng: np.random.Generator) -> Lessons:
    """A large source is drawn from only a little more often, so that no one camera sets the standard."""
    chances = np.array([sum(grey.size for grey in source) for source in sources]) ** 0.25
    parts, labels, ranges = [], [], []
    for _ in range(0, count, _DRAWN_TOGETHER):
        chosen = [
            sources[index] for index in rng.choice(len(sources), _DRAWN_TOGETHER, p=chances / chances.sum())
        ]
        examples = [draw_example(source[int(rng.integers(len(source)))], rng) for source in chosen]
        parts.append(Statistics.measure([example.tile for example in examples]))
        labels += [[example.labels[fault] for fault in _FAULTS] for example in examples]
        ranges += [example.blur_range_px for example in examples]
    return Lessons(
        Statistics.join(parts).features(), np.array(labels, np.float32), np.log(ranges, dtype=np.float32)
    )


def _fit(lessons: Lessons, seed: int, out: Path) -> None:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # so that the seed gives the same weights on any number of cores
    centre, spread = lessons.features.mean(axis=0), lessons.features.std(axis=0) + 1e-3
    features = torch.from_numpy((lessons.features - centre) / spread)
    labels, blur_range = torch.from_numpy(lessons.labels), torch.from_numpy(lessons.log_blur_range)
    layers = [torch.nn.Linear(*sizes) for sizes in pairwise([len(centre), _HIDDEN, _HIDDEN, len(OUTPUTS)])]
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    steps = _EPOCHS * -(-len(features) // _BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for _ in range(steps):
        batch = torch.randint(len(features), (_BATCH,))
        optimiser.zero_grad()
        torch.autograd.backward(_loss(network(features[batch]), labels[batch], blur_range[batch]))
        optimiser.step()
        schedule.step()

    arrays: dict[str, Any] = {}
    for depth, layer in enumerate(layers):
        arrays[f"weights{depth}"], arrays[f"biases{depth}"] = (p.detach().numpy() for p in layer.parameters())
    arrays["weights0"] /= spread  # the first layer takes over the standardising
    arrays["biases0"] -= arrays["weights0"] @ centre
    with out.open("wb") as file:
        np.savez(file, **arrays)


def _loss(outputs: torch.Tensor, labels: torch.Tensor, blur_range: torch.Tensor) -> torch.Tensor:
    known = ~labels.isnan()
    faults = torch.nn.functional.binary_cross_entropy_with_logits(
        outputs[:, :-1], labels.nan_to_num(), weight=known.float(), reduction="sum"
    )
    # A photograph's own blur is known only roughly, so any estimate within the range costs nothing.
    log_sigma = outputs[:, -1]
    outside = (blur_range[:, 0] - log_sigma).relu() + (log_sigma - blur_range[:, 1]).relu()
    return (faults + (outside * known[:, 0]).sum()) / len(outputs)


def _error_rates(weights: Path, lessons: Lessons) -> dict[str, ErrorRates]:
    outputs = FaultNetwork(weights)(lessons.features)
    return {
        fault: ErrorRates(
            float(np.mean(outputs[fault][labels == 0] > 0)), float(np.mean(outputs[fault][labels == 1] <= 0))
        )
        for fault, labels in zip(_FAULTS, lessons.labels.T, strict=True)
    }
