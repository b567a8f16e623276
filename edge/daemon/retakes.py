"""What to change about an exposure, given why the gate could not judge its frame."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edge.config import Config
from edge.devices.cameras.driver import Exposure
from edge.optics import focus_distance_mm
from edge.records.arrays import Grey
from edge.records.tiles import TILE_PX

_TARGET_GREY = 125
_SHORTEST_US = 20
_STEP_DB = 6  # a factor of two
_MOTORISED = ("picamera", "sim")
_SAMPLE_TILES = 48


def sample_tiles(grey: Grey, ignored: NDArray[np.bool_]) -> tuple[Grey, NDArray[np.bool_]]:
    """An even sample of a large frame's tiles as one picture, and which of them are ignored.

    That is enough to decide on a retake. The frame that is kept is judged whole when it is analysed.
    """
    rows, columns = (side_px // TILE_PX for side_px in grey.shape)
    step = min(round(math.sqrt(np.count_nonzero(~ignored) / _SAMPLE_TILES)), rows, columns)
    if step < 2:
        return grey, ignored
    down, across = slice(step // 2, rows, step), slice(step // 2, columns, step)
    tiles = grey[: rows * TILE_PX, : columns * TILE_PX].reshape(rows, TILE_PX, columns, TILE_PX)
    chosen = tiles[down, :, across]
    return chosen.reshape(len(chosen) * TILE_PX, -1), ignored[down, across]


def correct(exposure: Exposure, reason: str, grey: Grey, range_mm: float | None, config: Config) -> Exposure:
    """The exposure to try next; the same one if nothing would help."""
    camera = config.camera
    longest_us = max(camera.max_exposure_us, camera.exposure_us)
    median = float(np.median(grey[::16, ::16]))
    if reason == "glare" or median > 240:
        # Clipped pixels do not say how much too bright they are.
        return _darken(exposure, 6 if median > 250 else max(median / _TARGET_GREY, 1.6))
    if reason == "dark" or median < 40:
        return _brighten(exposure, float(np.clip(_TARGET_GREY / max(median, 1), 1.6, 16)), longest_us, config)
    if reason == "motion":
        gain_db = min(exposure.gain_db + 2 * _STEP_DB, camera.max_gain_db)
        return _trade(exposure, gain_db) if gain_db > exposure.gain_db else exposure
    if reason == "noise":
        spare_db = _decibels(longest_us / exposure.time_us)
        return _trade(exposure, max(0, exposure.gain_db - min(_STEP_DB, spare_db)))
    if reason in ("defocus", "featureless") and camera.name in _MOTORISED:
        return replace(exposure, focus_mm=range_mm or _next_focus_mm(exposure.focus_mm, config))
    return exposure


def _darken(exposure: Exposure, factor: float) -> Exposure:
    """Gain goes first, as it only adds noise."""
    less_db = min(exposure.gain_db, _decibels(factor))
    time_us = exposure.time_us / factor * _factor(less_db)
    return replace(
        exposure,
        time_us=max(time_us, _SHORTEST_US),
        gain_db=exposure.gain_db - less_db,
        all_lights=exposure.all_lights and time_us > _SHORTEST_US,
    )


def _brighten(exposure: Exposure, factor: float, longest_us: float, config: Config) -> Exposure:
    """Time first, then the lights that were not chosen, then gain."""
    time_us = min(exposure.time_us * factor, longest_us)
    lacking_db = _decibels(exposure.time_us * factor / time_us)
    if lacking_db > 0 and not exposure.all_lights and len(config.lights.lit_pins) < len(config.lights.pins):
        return replace(exposure, time_us=time_us, all_lights=True)
    gain_db = min(exposure.gain_db + lacking_db, max(config.camera.max_gain_db, exposure.gain_db))
    return replace(exposure, time_us=time_us, gain_db=gain_db)


def _trade(exposure: Exposure, gain_db: float) -> Exposure:
    """The same brightness at another gain."""
    time_us = exposure.time_us * _factor(exposure.gain_db - gain_db)
    return replace(exposure, time_us=max(time_us, _SHORTEST_US), gain_db=gain_db)


def _next_focus_mm(focus_mm: float, config: Config) -> float:
    """With no rangefinder, try the ends and the middle of the working range in turn."""
    near_mm, far_mm = config.optics.near_mm, config.optics.far_mm
    stops_mm = (near_mm, focus_distance_mm(config.optics), far_mm)
    return next((stop_mm for stop_mm in stops_mm if stop_mm > focus_mm), near_mm)


def _decibels(factor: float) -> float:
    return 20 * math.log10(factor)


def _factor(decibels: float) -> float:
    return math.pow(10, decibels / 20)
