"""What goes wrong with photographs, applied on purpose."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.records.arrays import Floats, Grey


@dataclass(frozen=True)
class Faults:
    """Applied in the order in which light meets them: lens, movement, exposure, sensor, processing, file."""

    defocus_sigma_px: float = 0
    disc: bool = False  # a real aperture's disc, with the same spread, in place of a Gaussian
    motion_px: float = 0
    brightness: float = 1
    noise: float = 0  # standard deviation, in grey levels
    grain_sigma_px: float = 0  # demosaicing and denoising smear noise over neighbouring pixels
    sharpening: float = 0
    jpeg_qualities: tuple[int, ...] = ()  # one for each time that the picture is saved

    def apply(self, picture: Grey | Floats, rng: np.random.Generator) -> Grey:
        light: Floats = picture.astype(np.float32)
        if self.defocus_sigma_px and self.disc:
            light = _spread(light, _disc(2 * self.defocus_sigma_px))
        elif self.defocus_sigma_px:
            light = _gaussian(light, self.defocus_sigma_px)
        if self.motion_px:
            light = _spread(light, _streak(self.motion_px, rng.uniform(0, np.pi)))
        light *= self.brightness
        if self.noise:
            grain = rng.standard_normal(light.shape, np.float32)
            if self.grain_sigma_px:
                grain = _gaussian(grain, self.grain_sigma_px)
                grain /= grain.std()
            light += self.noise * grain
        if self.sharpening:
            light += self.sharpening * (light - _gaussian(light, 1))
        grey = light.round().clip(0, 255).astype(np.uint8)
        for quality in self.jpeg_qualities:
            _, encoded = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, quality])
            grey = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE), np.uint8)
        return grey


def _gaussian(light: Floats, sigma_px: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(light, (0, 0), sigma_px), np.float32)


def _spread(light: Floats, kernel: Floats) -> Floats:
    return np.asarray(cv2.filter2D(light, -1, kernel / kernel.sum()), np.float32)


def _offsets(reach_px: float) -> Floats:
    reach = int(reach_px) + 1
    return np.mgrid[-reach : reach + 1, -reach : reach + 1].astype(np.float32)


def _disc(radius_px: float) -> Floats:
    y, x = _offsets(radius_px)
    return np.asarray((radius_px + 0.5 - np.hypot(x, y)).clip(0, 1), np.float32)


def _streak(length_px: float, angle: float) -> Floats:
    y, x = _offsets(length_px / 2)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    return np.asarray(
        (length_px / 2 + 0.5 - abs(along)).clip(0, 1) * (1 - abs(across)).clip(0, 1), np.float32
    )
