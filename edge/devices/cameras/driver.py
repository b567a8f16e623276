"""What every camera driver is asked, what it gives, and how it fails."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.records.arrays import Grey
from edge.records.frame import Frame
from edge.records.scale import Scale

# GenICam names a pattern by its first row. OpenCV's two-letter names go by the second, so use its long ones.
_BAYER = {
    "BayerRG8": cv2.COLOR_BayerRGGB2BGR,
    "BayerGR8": cv2.COLOR_BayerGRBG2BGR,
    "BayerGB8": cv2.COLOR_BayerGBRG2BGR,
    "BayerBG8": cv2.COLOR_BayerBGGR2BGR,
}


class CameraLostError(InputError):
    """The camera is missing, unplugged or hung. It must be reopened."""


class BadFrameError(InputError):
    """This frame is damaged. The next may be whole."""


class NoFrameYetError(InputError):
    """A camera that paces itself has nothing new. Ask again."""


class NoMoreFramesError(InputError):
    """The recording has ended."""


@dataclass(frozen=True)
class Exposure:
    time_us: float
    gain_db: float
    focus_mm: float  # only a motorised lens follows it
    all_lights: bool = False  # every arm and colour, not only the chosen ones


@dataclass(frozen=True)
class Shot:
    pixels: NDArray[np.uint8]  # grey or BGR
    source: str
    exposed_at_s: float | None  # on the monotonic clock; None if it was not taken just now
    simulated: bool = False
    scale: Scale | None = None  # only the simulator knows its own
    number: int | None = None  # by the camera's own count, in which a gap means that frames were dropped
    photograph: Frame | None = None  # when the shot came from a file, which is then kept as it is

    @cached_property
    def grey(self) -> Grey:
        if self.pixels.ndim == 2:
            return self.pixels
        return np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_BGR2GRAY), np.uint8)


class Driver(Protocol):
    """An open camera, used from one thread. Any call may hang in native code."""

    def capture(self, exposure: Exposure, timeout_s: float) -> Shot:
        """Wait for a frame whose exposure began after this call, unless the camera paces itself.

        Returns only once the last row has been read out, so the lights may then go off.
        Raises one of the errors above.
        """

    def close(self) -> None:
        """Release the device."""


def develop(raw: NDArray[np.uint8], pixel_format: str) -> NDArray[np.uint8]:
    """A copy of a GenICam buffer as grey or BGR, safe to keep after the buffer goes back to the SDK."""
    if pixel_format in _BAYER:
        return np.asarray(cv2.cvtColor(raw, _BAYER[pixel_format]), np.uint8)
    return raw.copy()


def usb_memory_advice() -> str:
    """Advice to append to a failure to stream, if Linux gives USB too little memory for whole frames."""
    setting = Path("/sys/module/usbcore/parameters/usbfs_memory_mb")
    if setting.exists() and 0 < (megabytes := int(setting.read_text())) < 200:
        return f"; {setting} is {megabytes}, too little for whole frames: set it to 1000"
    return ""
