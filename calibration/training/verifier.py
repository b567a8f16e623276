"""The verifier: the first three stages of a ResNet-18 that has seen the world, taught to tell cracks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from calibration.papers.weights import Weights
from edge.vision.traits import IMPRESSIONS

IMPRESSION_STEP = 1 / 8  # of their 8-bit codes


class _Block(nn.Module):
    """Named as in timm's weights."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend(
                [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
            )

    def forward(self, features: Tensor) -> Tensor:
        change = self.bn2(self.conv2(functional.relu(self.bn1(self.conv1(features)))))
        return functional.relu(self.downsample(features) + change)


class Verifier(nn.Module):
    """Local contrast in, 2×2 pixels as channels; for each plot, the logit of a crack, and its impressions."""

    def __init__(self, pretrained: Weights) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_Block(inputs, outputs), _Block(outputs, outputs))
            for inputs, outputs in ((64, 64), (64, 128), (128, IMPRESSIONS))
        )
        for name, values in self.state_dict().items():
            if values.ndim:
                values.copy_(torch.from_numpy(pretrained(name, tuple(values.shape))))
        # It starts by seeing a grey picture of half the size.
        self.conv1.weight = nn.Parameter(
            self.conv1.weight.detach().sum(1, keepdim=True).repeat(1, 4, 1, 1) / 4
        )
        self.logits = nn.Conv2d(IMPRESSIONS, 1, 1)

    def forward(self, contrast: Tensor) -> tuple[Tensor, Tensor]:
        features = functional.max_pool2d(functional.relu(self.bn1(self.conv1(contrast))), 3, 2, 1)
        features = self.layer3(self.layer2(self.layer1(features)))
        impressions = functional.hardtanh(features, 0, 255 * IMPRESSION_STEP)  # where their codes end
        return self.logits(impressions), impressions
