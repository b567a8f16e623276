"""One picture, as it enters the pipeline."""

from dataclasses import dataclass

from edge.records.arrays import Grey
from edge.records.scale import Scale


@dataclass(frozen=True)
class Frame:
    grey: Grey  # upright
    original: bytes  # the encoded picture, which is what gets kept
    suffix: str  # of that encoding, such as ".jpg"
    source: str
    captured_at: str | None = None  # ISO 8601; without a zone if the camera gave none
    simulated: bool = False
    scale: Scale | None = None
    position: dict[str, float] | None = None
