"""As much of picamera2 as a driver needs: one buffer, and controls that take hold some frames late."""

import concurrent.futures
import time
from types import SimpleNamespace

from fake_bench import fault, note, obey_faults, red_wall

_LAG_FRAMES = 3


class Picamera2:
    def __init__(self, camera_num):
        if fault() == "unplugged":
            raise RuntimeError("No camera number 0 found")
        self.camera_controls = {
            "ExposureTime": (26, 220_000_000, 20_000),
            "AnalogueGain": (1.12, 16.0, 1.0),
            "AeEnable": (False, True, True),
        }
        if fault() != "fixed focus":
            self.camera_controls |= {"AfMode": (0, 2, 0), "LensPosition": (0.0, 15.0, 1.0)}
        self._wanted = {"ExposureTime": 20_000, "AnalogueGain": 2.0}
        self._pipeline = [dict(self._wanted)] * _LAG_FRAMES
        self._started = self._buffer_out = False

    def create_still_configuration(self, main):
        return {"format": "BGR888"} | main

    def configure(self, configuration):
        self._format = configuration["format"]

    def set_controls(self, controls):
        if unknown := controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {min(unknown)} is not advertised by libcamera")
        self._wanted |= controls

    def start(self):
        self._started = True

    def capture_request(self, wait, flush):
        obey_faults()
        if fault() == "unplugged" or self._buffer_out or not self._started:
            raise concurrent.futures.TimeoutError
        self._pipeline.append(dict(self._wanted))
        actual = self._pipeline.pop(0)
        actual = actual | {"ExposureTime": actual["ExposureTime"] // 26 * 26}
        actual["SensorTimestamp"] = time.monotonic_ns() - (0 if flush else 10**9)
        note(f"lens at {actual.get('LensPosition', 0):.2f} dioptres")
        pixels = red_wall(actual["ExposureTime"])
        self._buffer_out = True
        return SimpleNamespace(
            get_metadata=lambda: actual,
            make_array=lambda _: pixels if self._format == "RGB888" else pixels[:, :, ::-1].copy(),
            release=lambda: setattr(self, "_buffer_out", False),
        )

    def cancel_all_and_flush(self):
        self._buffer_out = False

    def stop(self):
        self._started = False

    def close(self):
        note("released")
