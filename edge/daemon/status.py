"""What the daemon's threads share, and the commands that change it."""

import platform
import threading
import time
from importlib.metadata import version
from pathlib import Path

from edge.config import Config
from edge.errors import InputError
from edge.records.health import Health
from edge.store.names import check_name

_FINISH_S = 2  # of the 5 s that stopping may take; the camera and the broker need the rest
_THERMOMETER = Path("/sys/class/thermal/thermal_zone0/temp")


class Status:
    """No method blocks, so all can be called from the MQTT thread, and `stop` from a signal handler."""

    def __init__(self, config: Config, model_id: str) -> None:
        self.survey = ""
        self.paused = False
        self.camera_error: str | None = None
        self.frames_done = self.missed_triggers = 0
        self.coverage: float | None = None
        self.finish_by_s: float | None = None  # set once stopping
        self.triggered, self.wake_capture, self.wake_analysis = (threading.Event() for _ in range(3))
        self._camera = config.camera
        self._versions = {"model": model_id, "python": platform.python_version()}
        self._versions |= {name: version(name) for name in ("edge-capture", "onnxruntime")}

    def capture_now(self) -> None:
        if self._camera.paces_itself:
            raise InputError("this camera decides for itself when frames come")
        if self.triggered.is_set():
            self.missed_triggers += 1
        self.triggered.set()
        self.wake_capture.set()

    def trigger(self) -> None:
        if not self.paused:
            self.capture_now()

    def pause(self) -> None:
        self.paused = True

    def resume(self) -> None:
        self.paused = False

    def start_survey(self, name: str) -> None:
        self.survey = check_name("survey", name)

    def stop(self) -> None:
        self.finish_by_s = self.finish_by_s or time.monotonic() + _FINISH_S

    def health(self) -> Health:
        """Without the temperature, whose every flicker would count as news."""
        return Health(
            survey=self.survey,
            paused=self.paused,
            camera=self._camera.name,
            camera_error=self.camera_error,
            frames_done=self.frames_done,
            missed_triggers=self.missed_triggers,
            coverage=self.coverage,
            versions=self._versions,
        )


def read_temperature_c() -> float | None:
    try:
        return int(_THERMOMETER.read_text()) / 1000
    except (OSError, ValueError):
        return None
