"""The tables that describe the rig: [camera], [sim], [lights], [gpio], [trigger], [position], [watchdog]."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, model_validator

from edge.config.section import Section

CameraName = Literal["sim", "blackfly", "aravis", "picamera", "e8", "folder", "video"]
Colour = Literal["red", "green", "blue"]
Pin = Annotated[int, Field(ge=0, le=27)]  # BCM numbering


class CameraSettings(Section):
    name: CameraName | None = None
    serial: str | None = Field(default=None, coerce_numbers_to_str=True)
    path: Path | None = None  # the folder to watch, or the recording or device to read
    pixel_format: Literal["Mono8", "BayerRG8", "BayerGR8", "BayerGB8", "BayerBG8"] = "Mono8"
    trigger_line: Literal["Line0", "Line1", "Line2", "Line3"] | None = None
    exposure_us: float = Field(default=4000, ge=20, le=1e6)
    max_exposure_us: float = Field(default=30_000, ge=20, le=1e6)
    gain_db: float = Field(default=0, ge=0, le=48)
    max_gain_db: float = Field(default=18, ge=0, le=48)
    retakes: int = Field(default=3, ge=0, le=10)
    retake_below_coverage: float = Field(default=0.7, gt=0, le=1)
    jpeg_quality: int = Field(default=92, ge=75, le=100)
    timeout_s: float = Field(default=5, gt=0, le=60)

    @property
    def paces_itself(self) -> bool:
        """Frames come when they come: they can be neither triggered nor retaken."""
        return self.name in ("e8", "folder", "video") or self.trigger_line is not None

    @model_validator(mode="after")
    def _fits_the_camera(self) -> "CameraSettings":
        if self.name in ("e8", "folder", "video") and self.path is None:
            raise ValueError(f"the {self.name} camera needs camera.path (or --camera-path)")
        if self.trigger_line and self.name not in ("blackfly", "aravis"):
            raise ValueError("camera.trigger_line works only with the blackfly and aravis cameras")
        return self


class SimSettings(Section):
    width_px: int = Field(default=5472, ge=224, le=10_000)
    height_px: int = Field(default=3648, ge=224, le=10_000)
    seed: int = Field(default=0, ge=0)
    cracks: int = Field(default=3, ge=0, le=100)
    frames_per_scene: int = Field(default=1, ge=1)
    ambient_light: float = Field(default=1, ge=0)  # 1 is well exposed at the default exposure
    speed_mm_per_s: float = Field(default=0, ge=0, le=10_000)
    distance_mm: float | None = Field(default=None, ge=50)  # by default, where the lens is focused


class LightsSettings(Section):
    arms: dict[str, dict[Colour, Pin]] = Field(default_factory=dict)
    lit_arms: tuple[str, ...] | None = None  # by default, all
    lit_colours: tuple[Colour, ...] = ("red", "green", "blue")
    active_high: bool = True
    settle_ms: float = Field(default=5, ge=0, le=1000)

    @property
    def pins(self) -> list[int]:
        return [pin for arm in self.arms.values() for pin in arm.values()]

    @property
    def lit_pins(self) -> list[int]:
        arms = [self.arms[name] for name in (self.arms if self.lit_arms is None else self.lit_arms)]
        return [pin for arm in arms for colour, pin in arm.items() if colour in self.lit_colours]

    @model_validator(mode="after")
    def _lit_arms_exist(self) -> "LightsSettings":
        if unknown := set(self.lit_arms or ()) - set(self.arms):
            raise ValueError(f"lights.lit_arms names {min(unknown)!r}, which is not in lights.arms")
        return self


class GpioSettings(Section):
    # Always named, because gpiozero's own default falls back to other backends with only a warning.
    pin_factory: str = os.environ.get("GPIOZERO_PIN_FACTORY", "lgpio")


class TriggerSettings(Section):
    on: Literal["interval", "gpio", "distance", "command"] = "interval"
    interval_s: float = Field(default=2, gt=0, le=86_400)
    distance_m: float = Field(default=0.2, gt=0)
    pin: Pin | None = None
    edge: Literal["rising", "falling"] = "rising"
    debounce_ms: float = Field(default=20, ge=0)

    @model_validator(mode="after")
    def _has_its_pin(self) -> "TriggerSettings":
        if self.on == "gpio" and self.pin is None:
            raise ValueError('trigger.on = "gpio" needs trigger.pin')
        return self


class WatchdogSettings(Section):
    stall_s: float = Field(default=120, gt=0)  # one capture with its retakes, or one analysis, may take this


class PositionSettings(Section):
    # Nothing looser will do: pymavlink takes some paths for programs, and runs them.
    mavlink: str | None = Field(
        default=None, pattern=r"^(udpin:[\w.-]+:\d{1,5}|/dev/(serial/by-(id|path)/|pts/)?[\w.:-]+)$"
    )
    mavlink_baud: int = Field(default=57_600, gt=0)
    mavlink_range_orientation: int | None = Field(default=None, ge=0, le=100)
    gpsd: str | None = Field(default=None, pattern=r"^[\w.-]+:\d{1,5}$")
    socket: Path | None = None
    max_age_s: float = Field(default=1.5, gt=0, le=30)

    @property
    def has_source(self) -> bool:
        return bool(self.mavlink or self.gpsd or self.socket)
