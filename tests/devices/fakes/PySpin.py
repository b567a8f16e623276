"""As much of PySpin as a driver needs, with its rules about order, buffers and references."""

import time
import weakref
from types import SimpleNamespace

import numpy as np
from fake_bench import fault, note, obey_faults, red_wall

_ENUMS = {
    "AcquisitionMode": "Continuous",
    "PixelFormat": "Mono8 BayerRG8",
    "ExposureAuto": "Off",
    "GainAuto": "Off",
    "BalanceWhiteAuto": "Off",
    "StreamBufferHandlingMode": "NewestOnly OldestFirst",
    "TriggerMode": "Off On",
    "TriggerSelector": "FrameStart",
    "TriggerSource": "Software Line0",
}
globals().update({f"{node}_{value}": value for node, values in _ENUMS.items() for value in values.split()})
_pointers = weakref.WeakSet()


class SpinnakerException(Exception):
    def __init__(self, errorcode, message):
        super().__init__(message)
        self.errorcode, self.message = errorcode, message


def _require(condition, errorcode, message):
    if not condition:
        raise SpinnakerException(errorcode, message)


def _camera_time_ns():
    return time.monotonic_ns() + 10**15


def IsWritable(node):
    return node.writable()


class _Node:
    def __init__(self, value=None, writable=lambda: True, limits=None):
        self.value, self.writable, self.limits = value, writable, limits

    def GetValue(self):
        return self.value

    def GetMin(self):
        return self.limits[0]

    def GetMax(self):
        return self.limits[1]

    def SetValue(self, value):
        _require(self.writable(), -2006, "Node is not writable")
        _require(not self.limits or self.limits[0] <= value <= self.limits[1], -2002, "Out of range")
        self.value = value


class _Device:
    def __init__(self, serial):
        self.initialised = self.streaming = self.triggered = False
        self.buffers_out = self.frame_id = 0
        self.TLDevice = SimpleNamespace(DeviceSerialNumber=_Node(serial))
        self.TLStream = SimpleNamespace(StreamBufferHandlingMode=_Node())
        self.AcquisitionMode = _Node(writable=self._idle)
        self.PixelFormat = _Node(writable=self._idle)
        self.ExposureAuto, self.GainAuto, self.TriggerMode = (
            _Node("Continuous"),
            _Node("Continuous"),
            _Node("On"),
        )
        self.BalanceWhiteAuto = _Node(writable=lambda: self.PixelFormat.value != "Mono8")
        self.ExposureTime = _Node(writable=lambda: self.ExposureAuto.value == "Off", limits=(69, 3e7))
        self.Gain = _Node(writable=lambda: self.GainAuto.value == "Off", limits=(0, 27))
        self.TriggerSelector = _Node()
        self.TriggerSource = _Node(writable=lambda: self.TriggerMode.value == "Off")
        self.TimestampLatch, self.TimestampLatchValue = SimpleNamespace(Execute=self._latch), _Node()
        self.TriggerSoftware = SimpleNamespace(Execute=self._trigger)

    def _latch(self):
        self.TimestampLatchValue.value = _camera_time_ns()

    def _idle(self):
        return self.initialised and not self.streaming

    def _trigger(self):
        _require(self.TriggerSource.value == "Software", -2006, "Node is not writable")
        self.triggered = self.streaming and self.TriggerMode.value == "On"
        note("exposure begins")

    def IsValid(self):
        return fault() != "unplugged"

    def Init(self):
        self.initialised = True

    def DeInit(self):
        _require(not self.streaming, -1004, "Can't de-initialize camera. Camera is still streaming.")
        self.initialised = False

    def BeginAcquisition(self):
        _require(self.initialised and fault() != "usbfs", -1010, "Could not start acquisition")
        self.streaming = True

    def EndAcquisition(self):
        self.streaming = False

    def GetNextImage(self, timeout_ms):
        obey_faults()
        triggered = self.triggered or (self.TriggerSource.value == "Line0" and fault() != "no pulses")
        if not (triggered and self.IsValid() and self.buffers_out < 3):
            time.sleep(min(timeout_ms, 100) / 1000)
            raise SpinnakerException(-1011, "Failed waiting for EventData on NEW_BUFFER_DATA event")
        self.triggered = False
        note("last row read")
        return _Image(self)


class _Image:
    def __init__(self, device):
        self._device = device
        device.buffers_out += 1
        device.frame_id += 3 if fault() == "overrun" else 1
        self._id, self._time_ns = device.frame_id, _camera_time_ns() - 2 * 10**9 * (fault() == "overrun")
        colour = red_wall(device.ExposureTime.value)
        self._buffer = np.array(colour[:, :, 1])
        if device.PixelFormat.value == "BayerRG8":
            self._buffer[::2, ::2], self._buffer[1::2, 1::2] = colour[::2, ::2, 2], colour[1::2, 1::2, 0]

    def GetFrameID(self):
        return self._id

    def GetTimeStamp(self):
        return self._time_ns

    def IsIncomplete(self):
        return fault() == "incomplete"

    def GetImageStatus(self):
        return 3 if self.IsIncomplete() else 0

    def GetNDArray(self):
        return self._buffer

    def Release(self):
        self._device.buffers_out -= 1
        self._buffer[:] = 0


class _Pointer:
    def __init__(self, device):
        self._device = device
        _pointers.add(self)

    def __getattr__(self, name):
        return getattr(self._device, name)


class _CameraList(list):
    def GetSize(self):
        return len(self)

    def Clear(self):
        self.clear()


class System:
    @staticmethod
    def GetInstance():
        return System()

    def GetCameras(self):
        serials = {"unplugged": [], "two cameras": ["111", "222"]}.get(fault(), ["111"])
        self._devices = [_Device(serial) for serial in serials]
        return _CameraList(map(_Pointer, self._devices))

    def ReleaseInstance(self):
        in_use = _pointers or any(device.initialised for device in self._devices)
        _require(not in_use, -1004, "Can't clear a camera because something still holds a reference to it")
        note("released")
