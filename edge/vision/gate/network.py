"""The small network that reads a tile's statistics. `edge-calibrate train-gate` makes its weights."""

from pathlib import Path

import numpy as np

from edge.records.arrays import Floats

SHIPPED_WEIGHTS = Path(__file__).with_name("data") / "network.npz"

# The log odds of each fault, then the log of the blur's sigma. "motion" and "blank" only say which kind of
# blur it is, where there is some.
OUTPUTS = ("blur", "motion", "blank", "noise", "compression", "log_sigma_px")


class FaultNetwork:
    def __init__(self, weights: Path = SHIPPED_WEIGHTS) -> None:
        with np.load(weights) as arrays:
            self._layers = [(arrays[f"weights{n}"], arrays[f"biases{n}"]) for n in range(len(arrays) // 2)]

    def __call__(self, features: Floats) -> dict[str, Floats]:
        values = features
        for depth, (weights, biases) in enumerate(self._layers):
            # einsum, as a matrix product would wake BLAS's threads, which then spin beside the detector's.
            values = np.einsum("ti,oi->to", values.clip(0) if depth else values, weights) + biases
        return dict(zip(OUTPUTS, values.T, strict=True))
