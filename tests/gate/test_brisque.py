import numpy as np
import pytest

from edge.vision.gate.brisque import brisque_scores
from edge.vision.gate.moments import MomentMeter
from edge.vision.gate.score_map import draw_score_map


def brisque_moments(tiles):
    return MomentMeter(*tiles.shape[1:]).measure(tiles)


def texture(shape, smoothing, contrast, step=1):
    """Whole-number arithmetic on a frozen generator, so that every machine draws the same pixels."""
    values = np.random.RandomState(smoothing).randint(-100, 101, shape)
    for axis in (0, 1) * smoothing:
        values = values + np.roll(values, 1, axis)
    return ((128 + values * contrast // np.abs(values).max()) // step * step).clip(0, 255).astype(np.uint8)


# Scored by cv2.quality.QualityBRISQUE, from opencv-contrib-python-headless 5.1.
OPENCV_SCORES = [
    (((224, 224), 0, 20), 93.33),
    (((224, 224), 1, 8), 26.70),
    (((224, 224), 2, 30), 33.08),
    (((224, 224), 4, 100), 31.48),
    (((224, 224), 20, 6), 66.85),
    (((224, 224), 20, 60), 62.14),
    (((224, 224), 6, 400), 87.30),
    (((101, 157), 3, 20), 43.04),
    (((224, 40), 2, 15), 36.79),
    (((224, 224), 0, 0), 0.00),
]


@pytest.mark.parametrize(("drawing", "expected"), OPENCV_SCORES)
def test_agrees_with_opencv(drawing, expected):
    assert brisque_scores(brisque_moments(texture(*drawing)[None]))[0] == pytest.approx(expected, abs=1)


def test_a_tile_scores_the_same_whatever_is_stacked_beside_it():
    tiles = np.stack([texture((224, 224), smoothing, 60) for smoothing in (1, 9, 0, 3)])
    alone = [brisque_scores(brisque_moments(tile[None]))[0] for tile in tiles]
    assert brisque_scores(brisque_moments(tiles)) == pytest.approx(alone, abs=0.01)


def test_the_score_map_is_darker_where_the_score_is_worse():
    picture = draw_score_map(np.array([[5, 90], [45, 0]], np.float32)).mean(axis=2)
    assert picture[42, 42] > picture[2, 2] > picture[42, 2] > picture[2, 42]
