"""The daemon. One thread captures frames onto the disk, another analyses them, and the main one watches."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from edge.config import Config
from edge.daemon.back_off import BackOff
from edge.daemon.capture import TICK_S, CaptureLoop
from edge.daemon.desk import open_desk
from edge.daemon.photographer import Photographer
from edge.daemon.status import Status, read_temperature_c
from edge.daemon.watchdog import Watchdog, notify
from edge.errors import InputError
from edge.pipeline import Outcome, Pipeline
from edge.records.frame import Frame
from edge.scaling import ScaleFinder

logger = logging.getLogger(__name__)

_STATE_EVERY_S = 10


class Service:
    def __init__(
        self,
        config: Config,
        photographer: Photographer,
        pipeline: Pipeline,
        status: Status,
        report: Callable[[Outcome], None],
    ) -> None:
        self._config, self._pipeline, self._status, self._report = config, pipeline, status, report
        self._track = photographer.track
        self._finder = ScaleFinder(config.scale, config.optics)
        self._capture = CaptureLoop(config, photographer, status, self._keep)
        self._watchdog = Watchdog(config.watchdog.stall_s)
        self._reporting = threading.Lock()
        self._captures_ended = False
        self._crash: Exception | None = None

    def run(self) -> bool:
        """Until stopped, or a recording ends. False if a thread is still busy; its frame waits on disk."""
        with open_desk(self._config, self._track, self._capture.lend_frame, self._keep):
            notify("READY=1")
            threads = [self._start("capture", self._capture_frames), self._start("analysis", self._analyse)]
            self._watch(threads[1])
            notify("STOPPING=1")
            self._status.stop()
            self._status.wake_capture.set()
            for thread in threads:
                thread.join(self._time_left_s())
            self._publish_state()
        if self._crash:
            raise self._crash
        return not any(thread.is_alive() for thread in threads)

    def _start(self, name: str, loop: Callable[[Callable[[], None]], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                loop(partial(self._watchdog.beat, name))
            except Exception as error:  # ends the daemon, which systemd then restarts
                self._crash = error
                self._status.stop()
            self._watchdog.forget(name)

        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread

    def _watch(self, analysis: threading.Thread) -> None:
        published, published_at_s = None, 0.0
        while analysis.is_alive() and not self._status.finish_by_s:
            self._watchdog.feed()
            health = self._status.health()
            if health != published or time.monotonic() - published_at_s > _STATE_EVERY_S:
                self._publish_state()
                published, published_at_s = health, time.monotonic()
            analysis.join(min(TICK_S / 2, self._watchdog.period_s))

    def _publish_state(self) -> None:
        health = self._status.health().model_copy(update={"temperature_c": read_temperature_c()})
        with suppress(InputError):  # the log is full or locked, which the other threads report
            self._pipeline.publish_state(health)
            if self._pipeline.last_survey() != health.survey:
                self._pipeline.remember_survey(health.survey)

    def _capture_frames(self, beat: Callable[[], None]) -> None:
        try:
            self._capture.run(beat)
        finally:
            self._captures_ended = True
            self._status.wake_analysis.set()

    def _keep(self, frame: Frame) -> None:
        """Holds the frame, and with it further captures, until the log takes it."""
        frame, survey, back_off = self._finder.with_scale(frame), self._status.survey, BackOff("the log")
        while self._time_left_s():
            self._watchdog.beat("capture")
            try:
                kept = self._pipeline.admit(frame, survey, photograph=frame.exif is not None)
            except InputError as error:
                back_off.failed(error)
                time.sleep(TICK_S)
                continue
            back_off.succeeded()
            if isinstance(kept, Outcome):
                self._done(kept)
            self._status.wake_analysis.set()
            return
        self._status.missed_triggers += 1
        logger.error("Stopped before the log could take the frame from %s, which is NOT kept", frame.source)

    def _analyse(self, beat: Callable[[], None]) -> None:
        back_off = BackOff("analysis")
        while self._time_left_s():
            beat()
            self._status.wake_analysis.clear()
            last_call = self._captures_ended
            try:
                if not back_off.waiting:
                    if self._analyse_next():
                        back_off.succeeded()
                        continue
                    if last_call:
                        return
            except InputError as error:
                back_off.failed(error)
            self._status.wake_analysis.wait(TICK_S)

    def _analyse_next(self) -> bool:
        if outcome := self._pipeline.process_next():
            self._done(outcome)
        return outcome is not None

    def _done(self, outcome: Outcome) -> None:
        with self._reporting:
            self._status.frames_done += not outcome.repeat
            self._status.coverage = outcome.record["coverage"]
            self._report(outcome)

    def _time_left_s(self) -> float:
        finish_by_s = self._status.finish_by_s
        return max(0, finish_by_s - time.monotonic()) if finish_by_s else threading.TIMEOUT_MAX
