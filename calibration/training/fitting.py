"""The network's training loop."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from calibration.training.labels import with_margin
from calibration.training.losses import near_crack, pixel_losses, square_losses
from calibration.training.network import CrackNetwork, from_codes, refiner_input
from calibration.training.samples import Sampler
from edge.records.arrays import Indices
from edge.vision.contrast import CELL_PX, local_contrast
from edge.vision.network import OWN_CELLS, SQUARE_PX, patch_cells

SAMPLE_PX = 192
BATCH = 16
FRESH_PER_STEP = 5  # drawing a sample costs as much as learning from it, so each is shown a few times
STOCK = 4000
CRACKED_SHARE = 0.65
CHECKPOINT_STEPS = 500
LEARNING_RATE = 3e-3
REFINED_SQUARES = 128  # of each sample: those on a crack, then the likeliest others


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
        losses = _losses(network, codes, labels)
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


def _losses(network: CrackNetwork, codes: Tensor, labels: Tensor) -> Tensor:
    mixed_precision = torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())
    cells, labels = _by_cell(codes), _by_cell(labels).flatten(1, 2)
    side = SAMPLE_PX // SQUARE_PX
    patches = torch.from_numpy(patch_cells(*np.divmod(np.arange(side**2), side), cells.shape[1:]))
    labels = labels.index_select(1, patches[:, OWN_CELLS].flatten()).view(BATCH, side**2, -1)
    with mixed_precision:
        maps = network.trunk(from_codes(cells).permute(0, 3, 1, 2))
    presence, features = (each.permute(0, 2, 3, 1).flatten(1, 2) for each in maps)
    presence = presence[..., 0].float()

    on_crack = 100 + torch.rand(presence.shape)
    chosen = torch.where(near_crack(labels).any(2), on_crack, presence.detach()).topk(REFINED_SQUARES).indices
    sample = torch.arange(BATCH)[:, None]
    seen = cells.flatten(1, 2)[sample[..., None], patches[chosen]].flatten(2)
    with mixed_precision:
        (logits,) = network.refiner(refiner_input(seen, features[sample, chosen])[None].permute(0, 3, 1, 2))
    logits = logits[0].permute(1, 2, 0).float()
    return 0.5 * square_losses(presence, labels) + pixel_losses(logits, labels[sample, chosen])


def _by_cell(pictures: Tensor) -> Tensor:
    return functional.pixel_unshuffle(pictures, CELL_PX).permute(0, 2, 3, 1).contiguous()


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
