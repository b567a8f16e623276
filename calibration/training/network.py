"""The crack network: a small U-shaped ResNet built only from operations that are quick in int8."""

from torch import Tensor, nn
from torch.nn import functional

from edge.vision.contrast import CELL_PX


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, relu: bool = True) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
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


class CrackNetwork(nn.Module):
    """Cells of local contrast in; a logit for each pixel of each cell out, and features every 16 pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.down4 = _conv(CELL_PX**2, 32)
        self.down8 = nn.Sequential(_conv(32, 48, stride=2), Residual(48))
        self.down16 = nn.Sequential(_conv(48, 64, stride=2), Residual(64))
        self.down32 = nn.Sequential(_conv(64, 96, stride=2), Residual(96), _conv(96, 64, 1))
        self.up16 = _conv(64, 48)
        self.up8 = _conv(48, 32)
        self.up4 = _conv(32, 32, 1)
        self.logits = nn.Conv2d(32, CELL_PX**2, 3, padding=1)
        assert self.logits.bias is not None
        nn.init.constant_(self.logits.bias, -7)  # cracks are rare

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        at4 = self.down4(cells)
        at8 = self.down8(at4)
        at16 = self.down16(at8)
        features = self.up16(at16 + _doubled(self.down32(at16)))
        decoded = self.up8(at8 + _doubled(features))
        return self.logits(self.up4(at4 + _doubled(decoded))), features
