"""How a frame's pixels map to millimetres on the surface."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    source: str
    mm_per_px: float  # at the centre of the frame
