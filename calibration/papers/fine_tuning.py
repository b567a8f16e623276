"""The rig paper's fine-tuning: VGG16's last six layers and a dense one. The only part that needs PyTorch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from calibration.papers.backbones import POOL, VGG16_FROZEN, VGG16_LAYERS, vgg16_convolution
from calibration.papers.tiles import Cases
from calibration.papers.weights import Weights
from edge.records.arrays import Floats
from edge.vision.papers.classifier import Decision

BATCH = 32

_DROPOUT = 0.5
_TUNED_RATE, _DENSE_RATE = 1e-5, 1e-3  # pretrained layers move gently; the new one starts from nothing


class TunedVgg16:
    """Learns from the maps of the frozen layers, which are therefore computed once."""

    def __init__(self, pretrained: Weights) -> None:
        self._pretrained = pretrained
        self._tuned = {
            name: nn.Parameter(torch.tensor(values))
            for layer in VGG16_LAYERS[VGG16_FROZEN:]
            if layer is not POOL
            for name, values in vgg16_convolution(pretrained, *layer).items()
        }
        self._dense = nn.Linear(512, 1)
        nn.init.zeros_(self._dense.weight)
        nn.init.zeros_(self._dense.bias)

    def fit(self, cases: Cases, epochs: int, seed: int, advance: Callable[[float], None]) -> "TunedVgg16":
        """`advance` is told the share of the work that each batch was."""
        torch.manual_seed(seed)
        rates = {_TUNED_RATE: self._tuned.values(), _DENSE_RATE: self._dense.parameters()}
        optimiser = torch.optim.Adam([{"params": list(each), "lr": rate} for rate, each in rates.items()])
        for _ in range(epochs):
            for chosen in torch.split(torch.randperm(len(cases.cracked)), BATCH):
                batch = cases[chosen.numpy()]
                logits = self._dense(nn.functional.dropout(self._features(batch.values), _DROPOUT))[:, 0]
                truth = torch.tensor(batch.cracked, dtype=torch.float32)
                optimiser.zero_grad()
                torch.autograd.backward(nn.functional.binary_cross_entropy_with_logits(logits, truth))
                optimiser.step()
                advance(len(chosen) / len(cases.cracked) / epochs)
        return self

    def chances(self, maps: Floats) -> Floats:
        with torch.no_grad():
            return self.decision().chances(torch.cat([self._features(one[None]) for one in maps]).numpy())

    def weights(self, name: str, shape: tuple[int, ...]) -> Floats:
        return self._tuned[name].detach().numpy() if name in self._tuned else self._pretrained(name, shape)

    def decision(self) -> Decision:
        return Decision(torch.vstack([self._dense.weight.T, self._dense.bias]).detach().numpy())

    def _features(self, frozen_maps: Floats) -> Tensor:
        maps = torch.from_numpy(frozen_maps.astype(np.float32))
        for layer in VGG16_LAYERS[VGG16_FROZEN:]:
            if layer is POOL:
                maps = nn.functional.max_pool2d(maps, 2)
            else:
                kernel, bias = (self._tuned[f"{layer[0]}.{kind}"] for kind in ("weight", "bias"))
                maps = nn.functional.conv2d(maps, kernel, bias, padding=1).relu()
        return maps.mean(dim=(2, 3))
