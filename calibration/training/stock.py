"""Recent samples. Crack-free ones that fooled the network come round far more often than easy ones."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from calibration.training.labels import Labelled, with_margin
from edge.records.arrays import Indices
from edge.vision.contrast import local_contrast

SAMPLE_PX = 192
BATCH = 32
FRESH_PER_STEP = 8  # drawing a sample costs as much as learning from it, so each is shown a few times
SLOTS = 4000
CRACKED_SHARE = 0.65

Draw = Callable[[Generator, int, bool], Labelled]  # of a size, cracked or not


class Stock:
    def __init__(self, draw: Draw, rng: Generator) -> None:
        self._draw, self._rng = draw, rng
        self._samples = np.zeros((SLOTS, 2, SAMPLE_PX, SAMPLE_PX), np.uint8)
        self._cracked = np.zeros(SLOTS, bool)
        self._weights = np.zeros(SLOTS)
        self._drawn = 0

    def batch(self) -> tuple[Indices, Tensor, Tensor]:
        """The samples' slots, contrast codes and labels."""
        rng = self._rng
        for _ in range(FRESH_PER_STEP if self._drawn >= SLOTS // 4 else BATCH):
            slot, cracked = self._drawn % SLOTS, rng.random() < CRACKED_SHARE
            sample = self._draw(rng, SAMPLE_PX, cracked)
            self._samples[slot] = local_contrast(sample.grey), with_margin(sample.labels)
            self._cracked[slot], self._weights[slot] = cracked, 1 if cracked else 2
            self._drawn += 1
        slots = rng.choice(SLOTS, BATCH, replace=False, p=self._weights / self._weights.sum())
        batch = torch.from_numpy(self._samples[slots]).flip([axis for axis in (2, 3) if rng.random() < 0.5])
        batch = batch.transpose(2, 3).contiguous() if rng.random() < 0.5 else batch
        return slots, batch[:, :1], batch[:, 1:]

    def remember(self, slots: Indices, losses: Tensor) -> None:
        difficulty = np.clip(10 * losses.detach().numpy(), 0.1, 3)
        self._weights[slots] = np.where(self._cracked[slots], 1, difficulty)
