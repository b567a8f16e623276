"""A simulated camera over drawn concrete. It answers to light, exposure, gain, focus and motion."""

import math
import time

import cv2
import numpy as np

from edge.config import Config
from edge.devices.cameras.driver import Exposure, Shot, develop
from edge.devices.lights import Lights
from edge.optics import Optics, focus_distance_mm
from edge.records.arrays import Grey
from edge.records.scale import Scale
from edge.synthetic.scene import draw_scene

_NOMINAL_EXPOSURE_US = 4000  # shows the scene as drawn, under one unit of light
_NOISE_AT_NO_GAIN = 1.0  # grey levels
_NOISE_SHEET_PX = 1024
_MAX_BLUR_PX = 60


class Sim:
    def __init__(self, config: Config, lights: Lights) -> None:
        self._settings, self._rig, self._lights = config.sim, config.optics, lights
        self._pixel_format = config.camera.pixel_format
        self._distance_mm = config.sim.distance_mm or focus_distance_mm(config.optics)
        self._random = np.random.default_rng(config.sim.seed)
        self._noise = self._random.standard_normal((_NOISE_SHEET_PX, _NOISE_SHEET_PX), np.float32)
        self._frame_number = -1
        self._last_exposure: Exposure | None = None
        self._scene: tuple[int, Grey] | None = None

    def capture(self, exposure: Exposure, timeout_s: float) -> Shot:
        if self._last_exposure in (None, exposure):  # a changed exposure is a retake of the same place
            self._frame_number += 1
        self._last_exposure = exposure
        seed = self._settings.seed + self._frame_number // self._settings.frames_per_scene
        surface, exposed_at_s = self._surface(seed), time.monotonic()
        optics = Optics(self._rig.focal_mm, self._rig.f_number, self._rig.pixel_um / 1000, exposure.focus_mm)
        mm_per_px = optics.mm_per_px(self._distance_mm)
        smear_px = self._settings.speed_mm_per_s * exposure.time_us / 1e6 / mm_per_px
        raw = self._sense(_blur(surface, optics.defocus_px(self._distance_mm) / 4, smear_px), exposure)
        pixels = develop(raw, self._pixel_format)  # grey concrete is alike under every colour's filter
        return Shot(pixels, f"sim:{seed}", exposed_at_s, True, Scale("simulator", round(mm_per_px, 5)))

    def close(self) -> None:
        self._scene = None

    def _surface(self, seed: int) -> Grey:
        if self._scene is None or self._scene[0] != seed:
            sim = self._settings
            self._scene = seed, draw_scene(seed, sim.width_px, sim.height_px, sim.cracks).grey
        return self._scene[1]

    def _sense(self, surface: Grey, exposure: Exposure) -> Grey:
        gain = 10 ** (exposure.gain_db / 20)
        light = self._settings.ambient_light + self._lights.lit_share
        brightness = light * gain * exposure.time_us / _NOMINAL_EXPOSURE_US
        noise = np.roll(self._noise, self._random.integers(_NOISE_SHEET_PX, size=2), (0, 1))
        noise = np.rint(noise * _NOISE_AT_NO_GAIN * gain).astype(np.int16)
        pixels = np.empty_like(surface)
        for top in range(0, surface.shape[0], _NOISE_SHEET_PX):
            for left in range(0, surface.shape[1], _NOISE_SHEET_PX):
                block = np.s_[top : top + _NOISE_SHEET_PX, left : left + _NOISE_SHEET_PX]
                height_px, width_px = surface[block].shape
                grain = noise[:height_px, :width_px]
                pixels[block] = cv2.addWeighted(surface[block], brightness, grain, 1, 0, dtype=cv2.CV_8U)
        return pixels


def _blur(surface: Grey, defocus_sigma_px: float, smear_px: float) -> Grey:
    if defocus_sigma_px > 0.3:
        surface = np.asarray(cv2.GaussianBlur(surface, (0, 0), min(defocus_sigma_px, _MAX_BLUR_PX)), np.uint8)
    if smear_px > 1.5:
        surface = np.asarray(cv2.blur(surface, (min(math.ceil(smear_px), _MAX_BLUR_PX), 1)), np.uint8)
    return surface
