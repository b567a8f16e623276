"""What the explanations need of a model."""

from typing import NamedTuple, Protocol

from edge.records.arrays import Floats, Grey


class Reading(NamedTuple):
    score: float  # the chance of a crack, as the detector gives it
    evidence: float  # what lies behind it, which keeps rising where the score has levelled off


class Subject(Protocol):
    """A model, looking at one tile of one picture."""

    @property
    def tile(self) -> Grey: ...

    def read(self, tile: Grey) -> Reading:
        """With these pixels in the tile's place."""

    def grad_cam(self) -> Floats:
        """A weight for each pixel of the tile."""
