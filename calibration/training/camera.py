"""What lighting, a lens, a sensor and JPEG make of a drawn picture."""

import cv2
import numpy as np
from numpy.random import Generator

from edge.records.arrays import Floats, Grey
from edge.synthetic.noise import blotches, log_uniform


def photograph(rng: Generator, picture: Floats, harshness: float) -> Grey:
    picture = np.maximum(picture, 0)
    if rng.random() < 0.4:
        picture *= np.exp(rng.uniform(0, 0.25) * blotches(rng, picture.shape, 150))
    if rng.random() < 0.5:
        mean = picture.mean() + 1
        picture = cv2.pow(picture / mean, log_uniform(rng, 0.65, 1.4)) * rng.uniform(50, 215)
    if rng.random() < 0.22:
        cv2.GaussianBlur(picture, (0, 0), log_uniform(rng, 0.5, 1.9), picture)
    if rng.random() < 0.05:  # the camera moved
        picture = np.asarray(cv2.blur(picture, (int(rng.integers(1, int(3 + 3 * harshness))) * 2 + 1, 1)))
    if rng.random() < 0.1:  # a phone or a drone smooths its noise away
        picture = (picture + cv2.medianBlur(picture.astype(np.float32), 3)) / 2
    if rng.random() < 0.25:
        picture += rng.uniform(0.3, 1.5) * (picture - cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.8, 2)))
    if rng.random() < 0.35:
        picture += log_uniform(rng, 0.5, 5) * rng.standard_normal(picture.shape, np.float32)
    grey: Grey = np.clip(picture + 0.5, 0, 255).astype(np.uint8)
    if rng.random() < 0.6 * harshness:
        encoded = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 96))])[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return grey
