"""The [gate] table: which tiles count as seen."""

from pathlib import Path

from pydantic import Field, model_validator

from edge.config.section import Section


class GateSettings(Section):
    # Off by default: the paper's 45 refuses sharp, smooth concrete and passes noisy blur.
    brisque_threshold: float | None = Field(default=None, gt=0, le=100)
    # As in the paper, a tile at the threshold is never searched. By default a crack in it is still reported.
    brisque_discards: bool = False
    # A picture the size of the camera's frames, white over what is not the surface (the rig's arms, say).
    ignore_mask: Path | None = None

    @model_validator(mode="after")
    def _discarding_has_a_threshold(self) -> "GateSettings":
        if self.brisque_discards and self.brisque_threshold is None:
            raise ValueError("brisque_discards needs brisque_threshold")
        return self
