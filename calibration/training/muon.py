"""Keller Jordan's Muon optimiser, for kernels.

PyTorch's own works in bfloat16, which most processors emulate so slowly that it doubles the time of training.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.05
_ADAMS_RMS = 0.2  # of a step, so that both take the same learning rate


class Muon(torch.optim.Optimizer):
    def __init__(self, kernels: Iterable[Tensor]) -> None:
        super().__init__(kernels, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            momentum.lerp_(kernel.grad, 1 - _MOMENTUM)
            change = _orthogonal(kernel.grad.lerp(momentum, _MOMENTUM).flatten(1))
            kernel *= 1 - group["lr"] * _WEIGHT_DECAY
            kernel -= group["lr"] * _ADAMS_RMS * max(change.shape) ** 0.5 * change.reshape(kernel.shape)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps bring every singular value near 1."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
