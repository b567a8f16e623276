"""What the network sees: each pixel's brightness relative to its surroundings."""

import cv2
import numpy as np

from edge.records.arrays import Floats, Grey
from edge.vision.compiled import FUSING, SUMMING, loop, step

CELL_PX = 4  # the network reads and writes squares of this size
PLOT_PX = 32  # the networks' coarsest step; their input is a multiple of this
NEUTRAL = 128  # the code of a pixel as bright as its surroundings
CODES_PER_UNIT = 32

_SURROUNDINGS_STEP_PX = 16
_SURROUNDINGS_SIGMA_PX = 48
_DARKEST_SURROUNDINGS = 12  # below this, dividing would only magnify noise
_BRIGHTEST_RATIO = np.float32(1.77)
# A hairline darkens a pixel by 5% and an open crack by 90%. Compressing the strong contrasts, by the arcsinh
# of their size in knees, leaves enough 8-bit steps for the faint ones.
_KNEE = np.float32(0.08)
_CODES_PER_OCTAVE = np.float32(127 * np.log(2) / np.arcsinh(1 / _KNEE))


def local_contrast(grey: Grey) -> Grey:
    codes = grey.copy()
    height, width = grey.shape
    coarse = (-(-width // _SURROUNDINGS_STEP_PX), -(-height // _SURROUNDINGS_STEP_PX))
    sampled = cv2.resize(codes, (3 * coarse[0], 3 * coarse[1]), interpolation=cv2.INTER_NEAREST)
    means = cv2.resize(sampled, coarse, interpolation=cv2.INTER_AREA)
    means = cv2.GaussianBlur(means, (0, 0), _SURROUNDINGS_SIGMA_PX / _SURROUNDINGS_STEP_PX)
    gains = 1 / np.maximum(means, _DARKEST_SURROUNDINGS).astype(np.float32)
    _encode(codes, np.asarray(cv2.resize(gains, (width, len(gains)))))
    return codes


@step(FUSING)
def _log2(value: np.float32) -> np.float32:
    """To 0.01, from a float's own exponent and fraction. The library's is not vectorised."""
    bits = np.float32(value).view(np.int32)
    fraction = np.float32(np.int32(bits & 0x7FFFFF)) * np.float32(2**-23)
    bulge = np.float32(0.3466) * fraction * (np.float32(1) - fraction)
    return np.float32(np.float32(bits) * np.float32(2**-23) - np.float32(127) + bulge)


@loop("void(u1[:, ::1], f4[:, ::1])", SUMMING)
def _encode(picture: Grey, gains: Floats) -> None:
    """In place. `gains` has a row for each band of the picture, to be blended from band to band."""
    one = np.float32(1)
    for y in range(len(picture)):
        band = max((y + 0.5) * len(gains) / len(picture) - 0.5, 0.0)
        above, below, down = gains[int(band)], gains[min(int(band) + 1, len(gains) - 1)], np.float32(band % 1)
        row = picture[y]
        for x in range(len(row)):
            ratio = np.float32(row[x]) * (above[x] + down * (below[x] - above[x]))
            knees = (min(ratio, _BRIGHTEST_RATIO) - one) * (one / _KNEE)
            octaves = _log2(knees + np.sqrt(knees * knees + one))
            row[x] = np.int32(np.float32(NEUTRAL + 0.5) + _CODES_PER_OCTAVE * octaves)


def cell_grid_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    return -(-shape[0] // CELL_PX), -(-shape[1] // CELL_PX)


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
