"""The network's training loop."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from calibration.training.labels import BESIDE, CRACK, UNSURE, with_margin
from calibration.training.network import CrackNetwork
from calibration.training.samples import Sampler
from edge.records.arrays import Indices
from edge.vision.contrast import CELL_PX, CODES_PER_UNIT, NEUTRAL, local_contrast
from edge.vision.network import NEAR_LOGIT

SAMPLE_PX = 192
BATCH = 16
FRESH_PER_STEP = 6  # drawing a sample costs as much as learning from it, so each is shown a few times
STOCK = 4000
CRACKED_SHARE = 0.65
CHECKPOINT_STEPS = 500
LEARNING_RATE = 3e-3
HARDEST_PIXELS = 150


def fit_network(
    sampler: Sampler, steps: int, seed: int, checkpoint: Path, report: Callable[[int], None]
) -> CrackNetwork:
    """Carries on from the checkpoint, if there is one."""
    torch.manual_seed(seed)
    network = CrackNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    kernels = [weights for weights in network.parameters() if weights.ndim > 1]
    # Muon takes matrices only. These share their memory with the kernels.
    matrices = [_as_matrix(kernel.data) for kernel in kernels]
    optimisers = [
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([weights for weights in network.parameters() if weights.ndim == 1]),
    ]
    parts = [network, *optimisers]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    stock = _Stock(sampler, np.random.default_rng([seed, done]))
    for step in range(done + 1, steps + 1):
        slots, codes, labels = stock.batch()
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            cells = functional.pixel_unshuffle((codes.float() - NEUTRAL) / CODES_PER_UNIT, CELL_PX)
            logits = network(cells.contiguous(memory_format=torch.channels_last))[0]
        losses = _losses(_by_cell(logits.float()), _by_cell(functional.pixel_unshuffle(labels, CELL_PX)))
        stock.remember(slots, losses)
        network.zero_grad()
        losses.mean().backward()  # type: ignore[no-untyped-call]
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = _as_matrix(kernel.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(step / 100, 1, 2 * (1 - step / steps))
            optimiser.step()
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            torch.save((step, [part.state_dict() for part in parts]), checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
        report(step)
    trained: CrackNetwork = network.eval()
    return trained


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def _by_cell(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(1)


class _Stock:
    """Recent samples. Crack-free ones that fooled the network come round far more often than easy ones."""

    def __init__(self, sampler: Sampler, rng: Generator) -> None:
        self._sampler, self._rng = sampler, rng
        self._samples = np.zeros((STOCK, 2, SAMPLE_PX, SAMPLE_PX), np.uint8)
        self._cracked = np.zeros(STOCK, bool)
        self._weights = np.zeros(STOCK)
        self._drawn = 0

    def batch(self) -> tuple[Indices, Tensor, Tensor]:
        """The samples' slots, contrast codes and labels."""
        rng = self._rng
        for _ in range(FRESH_PER_STEP if self._drawn >= STOCK // 4 else BATCH):
            slot, cracked = self._drawn % STOCK, rng.random() < CRACKED_SHARE
            sample = self._sampler.draw(rng, SAMPLE_PX, cracked)
            self._samples[slot] = local_contrast(sample.grey), with_margin(sample.labels)
            self._cracked[slot], self._weights[slot] = cracked, 1 if cracked else 2
            self._drawn += 1
        slots = rng.choice(STOCK, BATCH, replace=False, p=self._weights / self._weights.sum())
        batch = torch.from_numpy(self._samples[slots]).flip([axis for axis in (2, 3) if rng.random() < 0.5])
        batch = batch.transpose(2, 3).contiguous() if rng.random() < 0.5 else batch
        return slots, batch[:, :1], batch[:, 1:]

    def remember(self, slots: Indices, losses: Tensor) -> None:
        difficulty = np.clip(10 * losses.detach().numpy(), 0.1, 3)
        self._weights[slots] = np.where(self._cracked[slots], 1, difficulty)


def _losses(logits: Tensor, labels: Tensor) -> Tensor:
    """One logit answers two questions: above NEAR_LOGIT a crack runs close by, above 0 this pixel is in it.

    A faint hairline can be surely there while its exact pixels stay in doubt.
    """
    near = (labels == CRACK) | (labels == BESIDE)
    known = labels != UNSURE
    # A picture with no place given still has a crack at its likeliest pixels.
    vague = ~known.any(1)
    somewhere = torch.zeros(len(logits))
    somewhere[vague] = functional.softplus(-logits[vague].topk(HARDEST_PIXELS).values).mean(1)
    inside = _mismatch(logits, (labels == CRACK).float(), known.float())
    return 0.6 * inside + 0.6 * _mismatch(logits - NEAR_LOGIT, near.float(), known.float()) + 0.5 * somewhere


def _mismatch(logits: Tensor, wanted: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy and Dice for each picture, so that a hairline weighs as much as a gaping crack."""
    area = wanted.sum(1)
    errors = functional.binary_cross_entropy_with_logits(logits, wanted, known, reduction="none")
    found = logits.sigmoid() * known
    dice = 1 - (2 * (found * wanted).sum(1) + 150) / (found.sum(1) + area + 150)
    return errors.sum(1) / (2000 + area) + dice
