"""The training loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from calibration.training.muon import Muon
from calibration.training.stock import Draw, Stock

CHECKPOINT_STEPS = 500
WARM_UP_STEPS = 100


@dataclass(frozen=True)
class Lesson:
    network: nn.Module
    # From contrast codes and labels, each picture's losses. The first say which pictures are hard.
    losses: Callable[[Tensor, Tensor], list[Tensor]]
    draw: Draw
    steps: int
    learning_rate: float
    muon: bool = True  # learns faster from scratch, but its own step is dear on large kernels


def fit(lesson: Lesson, seed: int, checkpoint: Path) -> Iterator[int]:
    """Yields the number of steps done. Carries on from the checkpoint, if there is one."""
    network, steps = lesson.network.train(), lesson.steps
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    kernels = [weights for weights in network.parameters() if weights.ndim > 1 and lesson.muon]
    others = [weights for weights in network.parameters() if weights.ndim == 1 or not lesson.muon]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.Adam(others, fused=True)]
    if kernels:
        optimisers.insert(0, Muon(kernels))
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    yield done
    stock = Stock(lesson.draw, np.random.default_rng([seed, done]))
    for step in range(done + 1, steps + 1):
        slots, codes, labels = stock.batch()
        losses = lesson.losses(codes, labels)
        stock.remember(slots, losses[0])
        network.zero_grad()
        torch.stack(losses).sum(0).mean().backward()  # type: ignore[no-untyped-call]
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = lesson.learning_rate * _pace(step, steps)
            optimiser.step()
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            torch.save((step, [part.state_dict() for part in parts]), checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
        yield step
    network.eval()


def _pace(step: int, steps: int) -> float:
    """Warms up, holds, and falls to nothing through the second half."""
    return min(step / min(WARM_UP_STEPS, steps / 10), 1, 2 * (1 - step / steps))
