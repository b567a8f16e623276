"""Training tiles for the gate: good photographs under random mixtures of faults."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.gate.faults import Faults
from edge.records.arrays import Floats, Grey
from edge.records.tiles import TILE_PX

_SIDE_PX = TILE_PX + 16  # room to crop at any phase of the JPEG grid
_OWN_BLUR_PX = np.array([0.5, 1.3])  # the range of Gaussian sigma that a usable photograph already has
_PIXEL_BLUR_PX = 0.5  # what shrinking leaves, however sharp the photograph was


@dataclass(frozen=True)
class Example:
    tile: Grey
    faults: Faults
    blur_range_px: tuple[float, float]  # the total, in the softest direction, lies within this
    detail: float  # the contrast of the surface's own fine detail, in grey levels; 0 if none is in view

    @property
    def labels(self) -> dict[str, float]:
        """1 for a fault and 0 for none. NaN, which teaches nothing, where either answer would do."""
        faults, blank = self.faults, self.detail == 0
        noise = _grade(faults.noise, fine=8, bad=14)
        compression = _grade(-min(faults.jpeg_qualities, default=100), fine=-35, bad=-15)
        defocus = 1.0 if blank else _grade(faults.defocus_sigma_px, fine=1.5, bad=2.3)
        motion = 0.0 if blank else _grade(faults.motion_px, fine=5, bad=11)
        blur = 1.0 if 1 in (defocus, motion) else defocus + motion
        drowned = blur == 0 and self.detail < faults.noise / 4  # sharp, but with nothing left to show it
        return {
            "blur": np.nan if drowned or 1 in (noise, compression) else blur,  # those two hide it
            "motion": motion if defocus + motion == 1 else np.nan,
            "blank": float(blank) if blur == 1 else np.nan,
            "noise": np.nan if compression == 1 else noise,
            "compression": compression,
        }


def _grade(amount: float, fine: float, bad: float) -> float:
    return 0.0 if amount <= fine else 1.0 if amount >= bad else np.nan


def draw_example(photograph: Grey, rng: np.random.Generator) -> Example:
    zoom = rng.choice([0.5, rng.uniform(0.5, 1), 1, rng.uniform(1, 1.3)], p=[0.2, 0.15, 0.55, 0.1])
    blank = rng.random() < 0.02
    surface = _view(photograph, zoom, rng)
    finish = (_reworked, _painted, _raked)[rng.choice(3, p=[0.72, 0.2, 0.08])]
    surface = _relit(finish(surface, rng), rng, blank)
    faults = _draw_faults(rng)
    top, left = rng.integers(4, 12, 2)
    tile = faults.apply(surface, rng)[top : top + TILE_PX, left : left + TILE_PX]
    own_px = np.maximum(zoom * _OWN_BLUR_PX, _PIXEL_BLUR_PX)
    least, most = np.sqrt(own_px**2 + faults.defocus_sigma_px**2 + faults.motion_px**2 / 12)
    detail = 0 if blank else cv2.Laplacian(cv2.pyrDown(surface), -1).std() / 2
    return Example(tile, faults, (least, most), float(detail))


def _view(photograph: Grey, zoom: float, rng: np.random.Generator) -> Floats:
    """A random square of the photograph, turned, and mirrored at its edges if it is too small."""
    side = round(_SIDE_PX / zoom)
    top, left = (rng.integers(max(1, length - side)) for length in photograph.shape)
    crop = np.rot90(photograph[top : top + side, left : left + side], int(rng.integers(4)))
    crop = np.pad(crop, [(0, side - length) for length in crop.shape], "reflect").astype(np.float32)
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(crop, (_SIDE_PX, _SIDE_PX), interpolation=method), np.float32)


def _reworked(surface: Floats, rng: np.random.Generator) -> Floats:
    """Another balance of fine grain and mottling."""
    broad = cv2.GaussianBlur(surface, (0, 0), rng.uniform(3, 6))
    return np.asarray(surface + (2 ** rng.normal(0, 0.6) - 1) * (broad - surface.mean()), np.float32)


def _painted(surface: Floats, rng: np.random.Generator) -> Floats:
    """Paint hides the mottling. A thin coat leaves the fine grain; a thick one only pores and cracks."""
    if rng.random() < 0.5:
        relief = surface - cv2.GaussianBlur(surface, (0, 0), rng.uniform(1.5, 4))
    else:
        relief = surface - cv2.GaussianBlur(surface, (0, 0), 8)
        filled = np.quantile(abs(relief[::2, ::2]), 1 - 10 ** rng.uniform(-2.3, -1))
        relief *= (abs(relief) / (filled + 0.1)).clip(0, 1) ** 4
    return np.asarray(surface.mean() + relief + rng.uniform(0, 0.2) * (surface - surface.mean()), np.float32)


def _raked(surface: Floats, rng: np.random.Generator) -> Floats:
    """Render lit from one side shows relief in one direction only, which is not motion."""
    heights = cv2.GaussianBlur(surface, (0, 0), rng.uniform(0.4, 1.2))
    angle = rng.uniform(0, 2 * np.pi)
    slopes = np.cos(angle) * cv2.Sobel(heights, -1, 1, 0) + np.sin(angle) * cv2.Sobel(heights, -1, 0, 1)
    mottling = rng.uniform(0.05, 0.4) * (surface - surface.mean())
    return np.asarray(surface.mean() + rng.uniform(0.1, 0.3) * slopes + mottling, np.float32)


def _relit(surface: Floats, rng: np.random.Generator, blank: bool) -> Floats:
    """Another exposure and contrast, with broad patches as of stains and shadows."""
    level = rng.uniform(45, 215)
    contrast = (
        0 if blank else np.exp(rng.uniform(np.log(0.3), np.log(1.8))) * (level / (surface.mean() + 10)) ** 0.5
    )
    relit = level + contrast * (surface - surface.mean())
    if rng.random() < 0.4:
        cells = rng.integers(2, 12)
        patches = rng.normal(1, rng.uniform(0, 0.1), (cells, cells)).astype(np.float32)
        relit *= cv2.resize(patches, surface.shape, interpolation=cv2.INTER_CUBIC)
    return np.asarray(relit, np.float32)


def _draw_faults(rng: np.random.Generator) -> Faults:
    def amount(*choices: tuple[float, float, float]) -> float:
        """A value from one of the (chance, least, most) ranges; otherwise 0."""
        luck = rng.random()
        for chance, least, most in choices:
            if (luck := luck - chance) < 0:
                return float(np.exp(rng.uniform(np.log(least), np.log(most))))
        return 0.0

    saves = (amount((0.08, 3, 15), (0.01, 15, 35), (0.12, 35, 75)), amount((0.8, 70, 99)))
    noise = amount(
        (0.2, 0.5, 1.5), (0.42, 1.5, 5), (0.08, 5, 8), (0.04, 8, 14), (0.09, 14, 35), (0.01, 35, 70)
    )
    return Faults(
        defocus_sigma_px=amount(
            (0.12, 0.4, 1), (0.22, 1, 1.5), (0.04, 1.5, 2.3), (0.16, 2.3, 4), (0.04, 4, 12)
        ),
        disc=rng.random() < 0.25,
        motion_px=amount((0.08, 2, 5), (0.02, 5, 11), (0.14, 11, 20), (0.03, 20, 50)),
        noise=noise,
        grain_sigma_px=amount((0.25, 0.4, 0.9 if noise < 3 else 0.6)),  # smearing weakens noise
        sharpening=amount((0.15, 0.2, 1)),
        jpeg_qualities=tuple(round(quality) for quality in saves if quality),
    )
