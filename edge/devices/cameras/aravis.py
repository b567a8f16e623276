"""Any GenICam camera, the Blackfly included, through Aravis and without its vendor's SDK."""

import time
from contextlib import suppress

import numpy as np

from edge.config import Config
from edge.devices.cameras.driver import (
    BadFrameError,
    CameraLostError,
    Exposure,
    NoFrameYetError,
    Shot,
    develop,
    usb_memory_advice,
)

try:
    import gi

    gi.require_version("Aravis", "0.8")
    from gi.repository import Aravis, GLib
except (ImportError, ValueError) as error:
    raise CameraLostError(
        f"the aravis camera needs Aravis ({error}): apt install gir1.2-aravis-0.8 python3-gi, and use a "
        "virtual environment made with --system-site-packages"
    ) from error

_BUFFERS = 4


class GenICam:
    def __init__(self, config: Config) -> None:
        self._settings = settings = config.camera
        self._fake = (settings.serial or "").startswith("Fake_")
        if self._fake:  # Aravis's own test camera; looking for real ones would broadcast on the network
            Aravis.disable_interface("GigEVision")
            Aravis.disable_interface("USB3Vision")
            Aravis.enable_interface("Fake")
        self._id = _find(settings.serial)
        try:
            self._camera = camera = Aravis.Camera.new(self._id)
            camera.set_region(0, 0, camera.get_width_bounds()[1], camera.get_height_bounds()[1])
            camera.set_pixel_format_from_string(settings.pixel_format)
            if camera.is_exposure_auto_available():
                camera.set_exposure_time_auto(Aravis.Auto.OFF)
            if camera.is_gain_auto_available():
                camera.set_gain_auto(Aravis.Auto.OFF)
            self._expose(settings.exposure_us, settings.gain_db)
            camera.set_trigger(settings.trigger_line or "Software")
            self._stream = camera.create_stream(None, None)
            for _ in range(_BUFFERS):
                self._stream.push_buffer(Aravis.Buffer.new_allocate(camera.get_payload()))
            camera.start_acquisition()
        except GLib.Error as error:
            raise CameraLostError(
                f"{self._id} would not start ({error.message}){usb_memory_advice()}"
            ) from error

    def capture(self, exposure: Exposure, timeout_s: float) -> Shot:
        try:
            return self._capture(exposure, timeout_s)
        except GLib.Error as error:
            raise CameraLostError(
                f"{self._id} stopped answering ({error.message}): check its cable"
            ) from error

    def close(self) -> None:
        with suppress(GLib.Error):  # it may be unplugged
            self._camera.stop_acquisition()
        del self._stream, self._camera

    def _expose(self, time_us: float, gain_db: float) -> None:
        self._camera.set_exposure_time(float(np.clip(time_us, *self._camera.get_exposure_time_bounds())))
        if self._camera.is_gain_available():
            self._camera.set_gain(float(np.clip(gain_db, *self._camera.get_gain_bounds())))

    def _capture(self, exposure: Exposure, timeout_s: float) -> Shot:
        line, triggered_at_s = self._settings.trigger_line, None
        if not line:
            while stale := self._stream.try_pop_buffer():
                self._stream.push_buffer(stale)
            self._expose(exposure.time_us, exposure.gain_db)
            triggered_at_s = time.monotonic()
            self._camera.software_trigger()
        buffer = self._stream.timeout_pop_buffer(round(timeout_s * 1e6))
        if buffer is None and line:
            self._camera.get_exposure_time()  # raises if the silence is an unplugged camera
            raise NoFrameYetError(f"no trigger came on {line}")
        if buffer is None:
            raise CameraLostError(f"{self._id} gave no frame in {timeout_s:g} s: check its cable")
        try:
            if (status := buffer.get_status()) != Aravis.BufferStatus.SUCCESS:
                raise BadFrameError(
                    f"{self._id} sent a damaged frame ({status.value_nick}){usb_memory_advice()}"
                )
            height_px, width_px = buffer.get_image_height(), buffer.get_image_width()
            raw = np.frombuffer(buffer.get_data(), np.uint8, height_px * width_px).reshape(
                height_px, width_px
            )
            pixels = develop(raw, self._settings.pixel_format)
            # Stamped with the wall clock as its first bytes arrived; it may have queued since.
            age_s = max(0, time.time_ns() - buffer.get_system_timestamp()) / 1e9
            exposed_at_s = triggered_at_s or time.monotonic() - age_s
            return Shot(pixels, f"aravis:{self._id}", exposed_at_s, self._fake, number=buffer.get_frame_id())
        finally:
            self._stream.push_buffer(buffer)


def _find(serial: str | None) -> str:
    """Aravis's id for the camera with this serial number or id, or for the only camera."""
    Aravis.update_device_list()
    serials = {
        Aravis.get_device_id(i): Aravis.get_device_serial_nbr(i) for i in range(Aravis.get_n_devices())
    }
    if not serials:
        raise CameraLostError("no GenICam camera found: check its cable, and the udev rule or network for it")
    matches = [str(name) for name, number in serials.items() if serial in (None, name, number)]
    if len(matches) != 1:
        raise CameraLostError(f"set camera.serial to one of the connected cameras: {', '.join(serials)}")
    return matches[0]


open_driver = GenICam
