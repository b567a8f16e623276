"""The [gate] table: which tiles count as seen."""

from pathlib import Path

from pydantic import Field

from edge.config.section import Section


class GateSettings(Section):
    # Off by default: the paper's 45 refuses sharp, smooth concrete and passes noisy blur.
    brisque_threshold: float | None = Field(default=None, gt=0, le=100)
    # A picture the size of the camera's frames, white over what is not the surface (the rig's arms, say).
    ignore_mask: Path | None = None
