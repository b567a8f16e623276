"""What the network sees: each pixel's brightness relative to its surroundings."""

import cv2
import numpy as np

from edge.records.arrays import Grey

CELL_PX = 4  # the network reads and writes squares of this size
PLOT_PX = 32  # the networks' coarsest step; their input is a multiple of this
NEUTRAL = 128  # the code of a pixel as bright as its surroundings
CODES_PER_UNIT = 32

_SURROUNDINGS_STEP_PX = 16
_SURROUNDINGS_SIGMA_PX = 48
_DARKEST_SURROUNDINGS = 12  # below this, dividing would only magnify noise
_EQUAL_RATIO = 144
_KNEE = 0.08

# A hairline darkens a pixel by 5% and an open crack by 90%. Compressing the strong contrasts leaves
# enough 8-bit steps for the faint ones.
_CODES = np.arcsinh((np.arange(256) / _EQUAL_RATIO - 1) / _KNEE) / np.arcsinh(1 / _KNEE)
_CODES = np.round(NEUTRAL + 127 * _CODES).astype(np.uint8)


def local_contrast(grey: Grey) -> Grey:
    height, width = grey.shape
    coarse = (-(-width // _SURROUNDINGS_STEP_PX), -(-height // _SURROUNDINGS_STEP_PX))
    sampled = cv2.resize(grey, (3 * coarse[0], 3 * coarse[1]), interpolation=cv2.INTER_NEAREST)
    means = cv2.resize(sampled, coarse, interpolation=cv2.INTER_AREA)
    means = cv2.GaussianBlur(means, (0, 0), _SURROUNDINGS_SIGMA_PX / _SURROUNDINGS_STEP_PX)
    ratios = cv2.resize(np.maximum(means, _DARKEST_SURROUNDINGS), (width, height))
    cv2.divide(grey, ratios, ratios, scale=_EQUAL_RATIO)
    return np.asarray(cv2.LUT(ratios, _CODES, ratios))


def to_cells(picture: Grey) -> Grey:
    """Rows × columns × the 16 pixels of each cell. Both sides must be multiples of CELL_PX."""
    words = picture.view(np.int32)  # one row of a cell each
    return np.asarray(cv2.merge([words[row::CELL_PX] for row in range(CELL_PX)])).view(np.uint8)


def halved(picture: Grey) -> Grey:
    return np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def mirrored_to(step_px: int, grey: Grey) -> Grey:
    """Extended down and to the right, to a multiple of the step."""
    below, beside = (-side_px % step_px for side_px in grey.shape)
    if not below and not beside:
        return grey
    return np.asarray(cv2.copyMakeBorder(grey, 0, below, 0, beside, cv2.BORDER_REFLECT))
