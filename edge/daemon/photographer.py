"""From a trigger to a frame: capture, retake if that would help, and note when and where."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone

import numpy as np

from edge.config import Config
from edge.daemon.retakes import correct, sample_tiles
from edge.devices.cameras import Camera
from edge.devices.cameras.driver import BadFrameError, Exposure, Shot
from edge.devices.position import track_position
from edge.devices.position.track import Reading, Track
from edge.errors import InputError
from edge.pictures.jpeg import encode_jpeg
from edge.records.frame import Exif, Frame
from edge.records.position import utc_text
from edge.records.tiles import Tiles
from edge.vision.gate import Gate

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Take:
    shot: Shot
    exposure: Exposure
    tiles: Tiles


class Photographer:
    """Used from one thread at a time."""

    def __init__(self, config: Config, camera: Camera, track: Track, pool: Executor) -> None:
        self.camera, self.track = camera, track
        self.dropped = 0  # frames that a self-pacing camera counted, and that did not reach us whole
        self._last_number: int | None = None
        self._config, self._pool = config, pool
        self._gate = Gate(config.gate)
        self._sample_gate = Gate(config.gate.model_copy(update={"ignore_mask": None}))
        self._exposure = camera.configured_exposure  # what worked last time

    def take(self, timeout_s: float, *, may_retake: Callable[[], bool] = lambda: True) -> Frame:
        """The best of up to 1 + camera.retakes shots. Raises the camera's errors if there was none."""
        settings = self._config.camera
        if settings.paces_itself:
            return self._frame(self._next_shot(timeout_s))
        shot = self._whole_shot(timeout_s)
        if not settings.retakes:
            return self._frame(shot)
        best = latest = self._judge(shot, self._exposure)
        for _ in range(settings.retakes):
            if latest.tiles.coverage >= settings.retake_below_coverage or not may_retake():
                break
            reason = next(iter(latest.tiles.unjudged), "")
            range_mm = self._reading(latest.shot).get("range_mm")
            exposure = correct(latest.exposure, reason, latest.shot.grey, range_mm, self._config)
            if exposure == latest.exposure:
                break
            try:
                latest = self._judge(self.camera.capture(timeout_s, exposure), exposure)
            except InputError as error:  # a poor frame is better than none
                logger.warning("retake failed: %s", error)
                break
            best = max(latest, best, key=lambda take: take.tiles.coverage)
        self._exposure = best.exposure
        return self._frame(best.shot)

    def _next_shot(self, timeout_s: float) -> Shot:
        shot = self.camera.capture(timeout_s)
        if shot.number is not None and self._last_number is not None:
            self.dropped += max(0, shot.number - self._last_number - 1)
        self._last_number = shot.number
        return shot

    def _whole_shot(self, timeout_s: float) -> Shot:
        for _ in range(self._config.camera.retakes):
            with suppress(BadFrameError):
                return self.camera.capture(timeout_s, self._exposure)
        return self.camera.capture(timeout_s, self._exposure)

    def _judge(self, shot: Shot, exposure: Exposure) -> _Take:
        sample, ignored = sample_tiles(shot.grey, self._gate.ignored_tiles(shot.grey.shape))
        quality = self._sample_gate.judge(sample, self._pool)
        return _Take(shot, exposure, Tiles(np.zeros_like(ignored), ignored, quality, *sample.shape))

    def _reading(self, shot: Shot) -> Reading:
        return {} if shot.exposed_at_s is None else self.track.at(shot.exposed_at_s)

    def _frame(self, shot: Shot) -> Frame:
        if shot.photograph:
            return shot.photograph
        original = encode_jpeg(shot.pixels, self._config.camera.jpeg_quality)
        frame = Frame(shot.grey, original, ".jpg", shot.source, simulated=shot.simulated, scale=shot.scale)
        if shot.exposed_at_s is None:  # a recording, of which we know neither time, place nor lens
            return replace(frame, exif=Exif())
        exposed_at = datetime.now(timezone.utc) - timedelta(seconds=time.monotonic() - shot.exposed_at_s)
        position = self._reading(shot)
        range_mm, optics = position.pop("range_mm", None), self._config.optics
        in_range = range_mm is None or optics.near_mm <= range_mm <= optics.far_mm
        return replace(
            frame,
            captured_at=utc_text(exposed_at),
            position=position or None,
            range_mm=range_mm,
            flags=() if in_range else ("out_of_range",),
        )


@contextmanager
def open_photographer(config: Config) -> Iterator[Photographer]:
    """The camera itself opens on first use."""
    with (
        closing(Camera(config)) as camera,
        track_position(config.position) as track,
        ThreadPoolExecutor(config.compute.threads, "gate") as pool,
    ):
        yield Photographer(config, camera, track, pool)
