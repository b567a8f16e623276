"""The [alerts] table: which of the cracks on the map are worth waking someone for."""

from pydantic import Field

from edge.config.section import Section


class AlertSettings(Section):
    min_confidence: float = Field(default=0.8, ge=0, le=1)
    min_length_px: float = Field(default=60, ge=0)
    # These three never hold back a crack that has no scale.
    min_length_mm: float = Field(default=0, ge=0)
    min_width_mm: float = Field(default=0, ge=0)
    min_severity: str | None = None
    blind_after_frames: int = Field(default=5, ge=1)  # incomplete frames in a row
