"""The crack network: a small U-shaped ResNet and a refiner, built only from what is quick in int8."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.vision.contrast import CELL_PX, CODES_PER_UNIT, NEUTRAL
from edge.vision.network import SQUARE_PX

FEATURES = 48
FEATURE_STEP = 1 / 12  # of their 8-bit codes
PATCH_VALUES = (2 * SQUARE_PX) ** 2 + FEATURES


def _conv(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, *, relu: bool = True, padded: bool = True
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 * padded, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True) if relu else nn.Identity(),
    )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_conv(channels, channels), _conv(channels, channels, relu=False))

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.body(features))


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


def _logits(inputs: int, outputs: int) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, 1)
    assert layer.bias is not None
    nn.init.constant_(layer.bias, -4)  # cracks are rare
    return layer


def _stem(stride_cells: int, directions: int) -> nn.Sequential:
    """Reads overlapping patches of pixels. A hairline that it misses is lost for good.

    So it is wide, and most of its filters start as fine dark lines, at every angle and offset.
    """
    stem = _conv(CELL_PX**2, 64, stride_cells + 1, stride_cells)
    stride_px = CELL_PX * stride_cells
    x, offsets = (torch.arange(size_px) - (size_px - 1) / 2 for size_px in (stride_px + CELL_PX, stride_px))
    y = x[:, None]
    angles = torch.arange(directions).view(-1, 1, 1, 1) * torch.pi / directions
    across = (x * angles.cos() + y * angles.sin() - offsets.view(-1, 1, 1)) / 0.9
    lines = (across**2 - 1) * torch.exp(-(across**2) / 2 - (x**2 + y**2) / (10 * (stride_cells + 1) ** 2))
    lines = (lines - lines.mean((2, 3), keepdim=True)).flatten(0, 1)
    stem.get_parameter("0.weight").data[: len(lines)] = 0.4 * functional.pixel_unshuffle(
        lines[:, None], CELL_PX
    )
    return stem


class Screen(nn.Module):
    """Cells of local contrast in; for each plot, the logit that a crack touches it."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _stem(2, 7),
            _conv(64, 64, stride=2),
            _conv(64, 64, 1),
            _conv(64, 64, stride=2),
            Residual(64),
            _logits(64, 1),
        )

    def forward(self, cells: Tensor) -> tuple[Tensor]:
        return (self.layers(cells),)


class Trunk(nn.Module):
    """Cells of local contrast in; for each square, the logit that a crack touches it, and its features."""

    def __init__(self) -> None:
        super().__init__()
        self.down8 = nn.Sequential(_stem(1, 10), _conv(64, 48, stride=2, padded=False), Residual(48))
        self.down16 = nn.Sequential(_conv(48, 64, stride=2), Residual(64))
        self.down32 = nn.Sequential(_conv(64, 96, stride=2), Residual(96), _conv(96, 64, 1))
        self.up16 = _conv(64, 48)
        # Capped where their codes end, or the refiner would learn from values that the device never has.
        self.up8 = _conv(48, FEATURES, relu=False).append(nn.Hardtanh(0, 255 * FEATURE_STEP))
        self.presence = _logits(FEATURES, 1)

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        at8 = self.down8(cells)
        at16 = self.down16(at8)
        features = self.up8(at8 + _doubled(self.up16(at16 + _doubled(self.down32(at16)))))
        return self.presence(features), features


class Refiner(nn.Module):
    """A square's patch of contrast and its features in; a logit for each of its pixels out."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _conv(PATCH_VALUES, 256, 1), _conv(256, 192, 1), _logits(192, SQUARE_PX**2)
        )

    def forward(self, patches: Tensor) -> tuple[Tensor]:
        return (self.layers(patches),)


class CrackNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.refiner = Trunk(), Refiner()


def from_codes(codes: Tensor) -> Tensor:
    return (codes.float() - NEUTRAL) / CODES_PER_UNIT


def refiner_input(patch_codes: Tensor, features: Tensor) -> Tensor:
    """As on the device, where the features' codes are simply laid beside the contrast's."""
    return from_codes(torch.cat([patch_codes.float(), features.float() / FEATURE_STEP], -1))
