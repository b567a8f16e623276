"""Teledyne FLIR's Blackfly S, through the Spinnaker SDK's PySpin."""

import time
from contextlib import ExitStack, suppress
from typing import Any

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
    import PySpin
except ImportError as error:
    raise CameraLostError(
        f"the blackfly camera needs PySpin ({error}): install the Spinnaker SDK and the wheel that comes "
        "with it (not pip's pyspin), or use the aravis camera"
    ) from error

_TIMEOUT_ERROR = -1011


class Blackfly:
    def __init__(self, config: Config) -> None:
        self._settings = config.camera
        # Spinnaker must be released in the reverse order, with no reference to the camera left.
        self._release = ExitStack()
        self._camera: Any = None
        try:
            self._start()
            return
        except PySpin.SpinnakerException as error:
            cause = f"the Blackfly would not start ({error.message}){usb_memory_advice()}"
        except CameraLostError as error:
            cause = str(error)
        self.close()  # only here has the traceback let go of the camera
        raise CameraLostError(cause)

    def capture(self, exposure: Exposure, timeout_s: float) -> Shot:
        try:
            return self._capture(exposure, timeout_s)
        except PySpin.SpinnakerException as error:
            timed_out, cause = error.errorcode == _TIMEOUT_ERROR, error.message
        if timed_out and self._settings.trigger_line and self._camera.IsValid():
            raise NoFrameYetError(f"no trigger came on {self._settings.trigger_line}")
        raise CameraLostError(f"the Blackfly gave no frame ({cause}): check its USB 3 cable")

    def close(self) -> None:
        with suppress(PySpin.SpinnakerException):  # an unplugged camera refuses some of the steps
            self._release.close()

    def _start(self) -> None:
        system = PySpin.System.GetInstance()
        self._release.callback(system.ReleaseInstance)
        cameras = system.GetCameras()
        self._release.callback(cameras.Clear)
        serials = [cameras[i].TLDevice.DeviceSerialNumber.GetValue() for i in range(cameras.GetSize())]
        if not serials:
            raise CameraLostError("no Blackfly found: check its USB 3 cable, and the udev rule for it")
        self._serial = self._settings.serial or serials[0]
        if self._serial not in serials or (len(serials) > 1 and not self._settings.serial):
            raise CameraLostError(f"set camera.serial to one of the connected cameras: {', '.join(serials)}")
        self._camera = cameras[serials.index(self._serial)]
        self._release.callback(setattr, self, "_camera", None)
        self._camera.Init()
        self._release.callback(lambda: self._camera.DeInit())
        self._configure()
        self._camera.BeginAcquisition()
        self._release.callback(lambda: self._camera.EndAcquisition())

    def _configure(self) -> None:
        camera, line = self._camera, self._settings.trigger_line
        camera.AcquisitionMode.SetValue(PySpin.AcquisitionMode_Continuous)
        camera.PixelFormat.SetValue(getattr(PySpin, f"PixelFormat_{self._settings.pixel_format}"))
        camera.ExposureAuto.SetValue(PySpin.ExposureAuto_Off)
        camera.GainAuto.SetValue(PySpin.GainAuto_Off)
        if PySpin.IsWritable(camera.BalanceWhiteAuto):
            camera.BalanceWhiteAuto.SetValue(PySpin.BalanceWhiteAuto_Off)
        self._expose(self._settings.exposure_us, self._settings.gain_db)
        # Each hardware trigger's frame is wanted; a frame from before a software trigger is not.
        order = "OldestFirst" if line else "NewestOnly"
        camera.TLStream.StreamBufferHandlingMode.SetValue(
            getattr(PySpin, f"StreamBufferHandlingMode_{order}")
        )
        camera.TriggerMode.SetValue(PySpin.TriggerMode_Off)
        camera.TriggerSelector.SetValue(PySpin.TriggerSelector_FrameStart)
        camera.TriggerSource.SetValue(getattr(PySpin, f"TriggerSource_{line or 'Software'}"))
        camera.TriggerMode.SetValue(PySpin.TriggerMode_On)

    def _expose(self, time_us: float, gain_db: float) -> None:
        for node, value in ((self._camera.ExposureTime, time_us), (self._camera.Gain, gain_db)):
            node.SetValue(min(max(value, node.GetMin()), node.GetMax()))

    def _capture(self, exposure: Exposure, timeout_s: float) -> Shot:
        triggered_at_s = None
        if not self._settings.trigger_line:
            self._expose(exposure.time_us, exposure.gain_db)
            triggered_at_s = time.monotonic()
            self._camera.TriggerSoftware.Execute()
        image = self._camera.GetNextImage(round(timeout_s * 1000))
        try:
            if image.IsIncomplete():
                raise BadFrameError(
                    f"the Blackfly sent an incomplete frame (status {image.GetImageStatus()}): use a shorter "
                    f"USB 3 cable and no hub{usb_memory_advice()}"
                )
            pixels = develop(image.GetNDArray(), self._settings.pixel_format)
            exposed_at_s = triggered_at_s or self._monotonic_s(image.GetTimeStamp())
            return Shot(pixels, f"blackfly:{self._serial}", exposed_at_s, number=image.GetFrameID())
        finally:
            image.Release()

    def _monotonic_s(self, camera_time_ns: int) -> float:
        self._camera.TimestampLatch.Execute()
        return time.monotonic() - float(self._camera.TimestampLatchValue.GetValue() - camera_time_ns) / 1e9


open_driver = Blackfly
