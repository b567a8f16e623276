"""A recording or a UVC device, through OpenCV: the sharpest frame of each interval."""

import math
import os
import time

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.config import Config
from edge.devices.cameras.driver import CameraLostError, Exposure, NoFrameYetError, NoMoreFramesError, Shot


class Video:
    def __init__(self, config: Config) -> None:
        assert config.camera.path is not None
        self._path = config.camera.path
        self._interval_s = config.trigger.interval_s
        self._live = self._path.is_char_device()
        os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"  # quiet
        if not self._path.exists():
            raise CameraLostError(f"{self._path} does not exist: check camera.path, or plug the camera in")
        self._video = cv2.VideoCapture(str(self._path.resolve()), cv2.CAP_V4L2 if self._live else cv2.CAP_ANY)
        if not self._video.isOpened():
            raise CameraLostError(f"cannot read video from {self._path}: check its format and permissions")
        if self._live:  # the device picks the nearest size it has, which is its largest
            self._video.set(cv2.CAP_PROP_FRAME_WIDTH, 10_000)
            self._video.set(cv2.CAP_PROP_FRAME_HEIGHT, 10_000)
        self._started_s = time.monotonic()
        self._interval_number = 0
        self._best: tuple[float, Shot] | None = None

    def capture(self, exposure: Exposure, timeout_s: float) -> Shot:
        deadline_s = time.monotonic() + timeout_s
        while time.monotonic() < deadline_s:
            read, pixels = self._video.read()
            if not read:
                return self._finish()
            if finished := self._consider(np.asarray(pixels, np.uint8)):
                return finished
        raise NoFrameYetError(f"no interval of {self._path} ended in {timeout_s:g} s")

    def close(self) -> None:
        self._video.release()

    def _consider(self, pixels: NDArray[np.uint8]) -> Shot | None:
        """Keep the frame if it is its interval's sharpest. Returns the best of an interval that has ended."""
        if self._live:
            shot = Shot(pixels, f"video:{self._path.name}", time.monotonic())
            elapsed_s = time.monotonic() - self._started_s
        else:
            elapsed_s = self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            shot = Shot(pixels, f"{self._path}#t={elapsed_s:.3f}", None)
        finished, interval_number = None, math.floor(elapsed_s / self._interval_s + 1e-6)
        if self._best and interval_number != self._interval_number:
            finished, self._best = self._best[1], None
        self._interval_number = interval_number
        sharpness = _sharpness(shot)
        if self._best is None or sharpness > self._best[0]:
            self._best = sharpness, shot
        return finished

    def _finish(self) -> Shot:
        if self._live:
            raise CameraLostError(f"{self._path} stopped sending frames: check its cable")
        if self._best is None:
            raise NoMoreFramesError(f"{self._path} has ended")
        last, self._best = self._best[1], None
        return last


def _sharpness(shot: Shot) -> float:
    # Halving the picture first keeps sensor noise from passing for detail.
    return float(cv2.meanStdDev(cv2.Laplacian(cv2.pyrDown(shot.grey), cv2.CV_16S))[1].max())


open_driver = Video
