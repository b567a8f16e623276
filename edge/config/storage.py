"""The [storage] table: what gives way as the disk fills."""

from pydantic import Field, model_validator

from edge.config.section import Section


class StorageSettings(Section):
    # Free space. On a disk under 10 GB all four shrink in proportion to it.
    warn_below_mb: float = Field(default=2000, ge=0)
    drop_clear_pictures_below_mb: float = Field(default=1000, ge=0)
    drop_all_pictures_below_mb: float = Field(default=500, ge=0)
    reserve_mb: float = Field(default=100, ge=0)  # held by the daemon, in case something else fills the disk

    @model_validator(mode="after")
    def _in_order(self) -> "StorageSettings":
        if not self.warn_below_mb >= self.drop_clear_pictures_below_mb >= self.drop_all_pictures_below_mb:
            raise ValueError(
                f"warn_below_mb ({self.warn_below_mb:g}), drop_clear_pictures_below_mb "
                f"({self.drop_clear_pictures_below_mb:g}) and drop_all_pictures_below_mb "
                f"({self.drop_all_pictures_below_mb:g}) must each be at least the next"
            )
        return self
