"""All that was seen in one frame."""

from dataclasses import dataclass

from edge.records.arrays import Mask
from edge.records.crack import Crack
from edge.records.thermal import ThermalFindings
from edge.records.tiles import Tiles


@dataclass(frozen=True)
class Findings:
    tiles: Tiles
    cracks: tuple[Crack, ...]
    mask: Mask
    crack_share: float
    hull_share: float
    thermal: ThermalFindings | None = None
