"""How the rig is doing, as the daemon sees it."""

from pydantic import BaseModel, ConfigDict


class Health(BaseModel):
    model_config = ConfigDict(frozen=True)

    survey: str
    paused: bool = False
    camera: str | None = None
    camera_error: str | None = None
    frames_done: int = 0
    missed_triggers: int = 0
    coverage: float | None = None  # of the latest frame
    temperature_c: float | None = None
    versions: dict[str, str] = {}
