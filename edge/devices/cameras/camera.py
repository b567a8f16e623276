"""A camera and its lights, held by a process that can be killed when the driver hangs."""

import logging
import multiprocessing
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.process import BaseProcess

from edge.config import Config
from edge.devices.cameras.channel import Channel
from edge.devices.cameras.driver import CameraLostError, Exposure, Shot
from edge.devices.cameras.worker import serve
from edge.devices.lights import Lights
from edge.errors import InputError, UsageError
from edge.optics import focus_distance_mm

logger = logging.getLogger(__name__)

_OPEN_TIMEOUT_S = 30
_DECODE_TIMEOUT_S = 60  # a photograph in a folder may be huge
_CLOSE_TIMEOUT_S = 1


class Camera:
    """Opens on first use, and again after a CameraLostError. Captures come from one thread at a time."""

    def __init__(self, config: Config) -> None:
        if config.camera.name is None:
            raise UsageError(
                "name photographs to analyse, or a camera (--camera, or camera.name in the config)"
            )
        self._config = config
        self._worker: tuple[BaseProcess, Channel] | None = None
        self._closing = threading.Lock()
        self.configured_exposure = Exposure(
            config.camera.exposure_us, config.camera.gain_db, focus_distance_mm(config.optics)
        )

    def open(self) -> Channel:
        if worker := self._worker:
            return worker[1]
        # A fork would inherit locks held by the analysis threads.
        context = multiprocessing.get_context("spawn")
        ours, theirs = socket.socketpair()
        process = context.Process(target=serve, args=(self._config, theirs), name="camera", daemon=True)
        process.start()
        theirs.close()
        channel = Channel(ours)
        self._worker = process, channel
        self._receive(channel, _OPEN_TIMEOUT_S)
        return channel

    def capture(self, timeout_s: float, exposure: Exposure | None = None) -> Shot:
        """A lit frame, or one of the errors in `driver`. A driver that overstays is killed."""
        channel = self.open()
        with suppress(OSError):  # a dead worker shows in the reply
            channel.send((exposure or self.configured_exposure, timeout_s))
        settings = self._config.camera
        grace_s = _DECODE_TIMEOUT_S if settings.name in ("e8", "folder") else settings.timeout_s
        shot = self._receive(channel, timeout_s + grace_s)
        assert isinstance(shot, Shot)
        return shot

    def close(self) -> None:
        """Release the device, with the lights off. Safe from any thread, and more than once."""
        with self._closing:
            if self._worker is None:
                return
            (process, channel), self._worker = self._worker, None
            with suppress(OSError):
                channel.send(None)
            process.join(_CLOSE_TIMEOUT_S)
            if process.exitcode != 0:
                process.kill()
                process.join(_CLOSE_TIMEOUT_S)
                self._switch_lights_off()
            channel.close()

    def _receive(self, channel: Channel, timeout_s: float) -> object:
        name = self._config.camera.name
        try:
            reply = channel.receive(timeout_s)
        except TimeoutError:
            reply = CameraLostError(f"the {name} camera hung for {timeout_s:g} s: check its cable and power")
        except (EOFError, OSError):
            reply = CameraLostError(f"the {name} camera's driver crashed: check its cable and its SDK")
        if isinstance(reply, CameraLostError):
            self.close()
        if isinstance(reply, InputError):
            raise reply
        return reply

    def _switch_lights_off(self) -> None:
        """A pin stays driven when the process that drove it is killed."""
        try:
            Lights(self._config).close()
        except InputError as error:
            logger.error("the lights may still be on: %s", error)


@contextmanager
def open_camera(config: Config) -> Iterator[Camera]:
    with closing(Camera(config)) as camera:
        camera.open()
        yield camera
