"""A Raspberry Pi camera module, through picamera2."""

import concurrent.futures
import math
import time

from edge.config import Config
from edge.devices.cameras.driver import CameraLostError, Exposure, Shot

try:
    from picamera2 import Picamera2
except ImportError as error:
    raise CameraLostError(
        f"the picamera camera needs picamera2 ({error}): apt install python3-picamera2, and use a virtual "
        "environment made with --system-site-packages"
    ) from error

_MANUAL_FOCUS = 0
# The sensor rounds each control to its own steps: an exposure, for one, to whole rows.
_TOLERANCES = {"ExposureTime": 100.0, "AnalogueGain": 0.1, "LensPosition": 0.1}


class PiCamera:
    def __init__(self, config: Config) -> None:
        try:
            self._camera = Picamera2(0)
        except (RuntimeError, IndexError) as error:
            raise CameraLostError(
                f"no Pi camera found ({error}): check its ribbon cable with `rpicam-hello --list-cameras`"
            ) from error
        still = self._camera.create_still_configuration(main={"format": "RGB888"})  # which is in BGR order
        self._camera.configure(still)
        manual = {"AeEnable": False, "AfMode": _MANUAL_FOCUS}
        self._camera.set_controls({k: v for k, v in manual.items() if k in self._camera.camera_controls})
        self._camera.start()

    def capture(self, exposure: Exposure, timeout_s: float) -> Shot:
        controls = self._controls(exposure)
        self._camera.set_controls(controls)
        deadline_s = time.monotonic() + timeout_s
        # Controls take hold some frames later, and each frame says which it was taken with.
        while time.monotonic() < deadline_s:
            try:
                request = self._camera.capture_request(wait=timeout_s, flush=True)
            except concurrent.futures.TimeoutError:
                self._camera.cancel_all_and_flush()
                raise CameraLostError("the Pi camera gave no frame: check its ribbon cable") from None
            try:
                actual = request.get_metadata()
                if all(
                    math.isclose(actual.get(name, value), value, rel_tol=0.05, abs_tol=_TOLERANCES[name])
                    for name, value in controls.items()
                ):
                    # Nanoseconds since boot are the monotonic clock, as a Pi never suspends.
                    return Shot(request.make_array("main"), "picamera", actual["SensorTimestamp"] / 1e9)
            finally:
                request.release()
        raise CameraLostError(f"the Pi camera did not take up {controls} in {timeout_s:g} s")

    def close(self) -> None:
        self._camera.stop()
        self._camera.close()

    def _controls(self, exposure: Exposure) -> dict[str, float]:
        """Those that this module has, each within its limits."""
        wanted = {
            "ExposureTime": round(exposure.time_us),
            "AnalogueGain": 10 ** (exposure.gain_db / 20),
            "LensPosition": 1000 / exposure.focus_mm,  # dioptres
        }
        limits = self._camera.camera_controls
        return {k: min(max(v, limits[k][0]), limits[k][1]) for k, v in wanted.items() if k in limits}


open_driver = PiCamera
