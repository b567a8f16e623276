"""The capture thread: wait for a trigger, take a frame, leave it on disk."""

import logging
import queue
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from edge.config import Config
from edge.daemon.back_off import BackOff
from edge.daemon.photographer import Photographer
from edge.daemon.status import Status
from edge.daemon.triggers import triggering
from edge.devices.cameras.driver import BadFrameError, CameraLostError, NoFrameYetError, NoMoreFramesError
from edge.errors import InputError
from edge.records.frame import Frame

logger = logging.getLogger(__name__)

TICK_S = 0.5


class CaptureLoop:
    def __init__(
        self, config: Config, photographer: Photographer, status: Status, keep: Callable[[Frame], None]
    ) -> None:
        self._config, self._photographer, self._status, self._keep = config, photographer, status, keep
        self._spot_checks: queue.SimpleQueue[Future[Frame]] = queue.SimpleQueue()
        self._back_off = BackOff("the camera")
        self._lost, self._would_not_open = True, False

    def lend_frame(self) -> Frame:
        """For a spot check on another thread: a frame that the daemon itself does not log."""
        promise: Future[Frame] = Future()
        self._spot_checks.put(promise)
        self._status.wake_capture.set()
        return promise.result()

    def run(self, beat: Callable[[], None]) -> None:
        """Until the daemon stops or a recording ends."""
        status, camera = self._status, self._config.camera
        beat()
        self._reopen()
        with triggering(self._config, self._photographer.track, status.trigger), suppress(NoMoreFramesError):
            while not status.finish_by_s:
                beat()
                status.wake_capture.clear()
                wanted = status.triggered.is_set() or (camera.paces_itself and not status.paused)
                if not self._spot_checks.empty():
                    self._serve(self._spot_checks.get())
                elif self._lost and not self._back_off.waiting:
                    self._reopen()
                elif wanted and not self._lost:
                    self._capture()
                else:
                    if camera.trigger_line:  # paused: keep the lights off, and no frames piling up
                        self._photographer.camera.close()
                    status.wake_capture.wait(TICK_S)

    def _capture(self) -> None:
        camera = self._config.camera
        self._status.triggered.clear()
        try:
            frame = self._take(TICK_S if camera.paces_itself else camera.timeout_s)
        except NoFrameYetError:
            return
        except (BadFrameError, CameraLostError):
            self._status.missed_triggers += not camera.trigger_line  # whose losses show in its count
            return
        self._status.missed_triggers += self._photographer.dropped
        self._photographer.dropped = 0
        self._keep(frame)

    def _serve(self, promise: Future[Frame]) -> None:
        try:
            promise.set_result(self._take(self._config.camera.timeout_s))
        except InputError as error:
            promise.set_exception(error)

    def _take(self, timeout_s: float) -> Frame:
        try:
            frame = self._photographer.take(timeout_s, may_retake=lambda: not self._status.finish_by_s)
        except CameraLostError as error:
            self._lose(error)
            raise
        except BadFrameError as error:
            if str(error) != self._status.camera_error:
                logger.error("%s", error)
            self._status.camera_error = str(error)
            raise
        self._back_off.succeeded()
        self._lost, self._status.camera_error = False, None
        return frame

    def _reopen(self) -> None:
        try:
            self._photographer.camera.open()
        except CameraLostError as error:
            self._lose(error)
            self._would_not_open = True
            return
        if self._would_not_open:  # one that opens and then fails has to give a frame to clear its name
            self._status.camera_error = None
        self._lost = self._would_not_open = False

    def _lose(self, error: CameraLostError) -> None:
        if not self._status.finish_by_s:
            self._back_off.failed(error)
        self._lost, self._status.camera_error = True, str(error)
