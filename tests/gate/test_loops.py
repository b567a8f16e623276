import tempfile

import cv2
import numpy as np
import pytest
from scipy import ndimage

from edge.synthetic.scene import draw_scene
from edge.vision.compiled import loop
from edge.vision.gate.curvature import CurvatureMeter
from edge.vision.gate.moments import MomentMeter

CONCRETE = draw_scene(1, 224, 224, crack_count=1).grey


@pytest.mark.parametrize("shape", [(224, 224), (1, 1), (2, 40), (37, 3), (50, 10), (51, 11), (101, 218)])
def test_the_moments_are_those_of_the_definition(shape):
    tile = CONCRETE[: shape[0], : shape[1]]
    pixels = tile / 255
    mean, square = (ndimage.gaussian_filter(v, 7 / 6, mode="nearest", radius=3) for v in (pixels, pixels**2))
    here = (pixels - mean) / (np.sqrt(abs(square - mean**2)) + 1 / 255)
    padded = np.pad(here, 1)
    series = [
        here,
        *(here * each for each in (padded[1:-1, 2:], padded[2:, 1:-1], padded[2:, 2:], padded[2:, :-2])),
    ]
    expected = [[abs(x).mean(), (x * x).mean(), (x * abs(x)).mean()] for x in series]

    meter = MomentMeter(*shape)
    meter.measure(255 - tile[None])  # which must leave nothing behind
    assert meter.measure(tile[None])[0, 0, :, :3] == pytest.approx(np.array(expected), abs=1e-3)


def test_the_curvature_is_that_of_sobels_derivatives():
    covariances, sizes = CurvatureMeter().measure(CONCRETE[None])
    level = CONCRETE.astype(np.float32)
    for octave in range(3):
        level = cv2.pyrDown(level)
        bends = np.array([cv2.Sobel(level, -1, 2 - down, down)[2:-2, 2:-2].ravel() for down in range(3)])
        size = np.linalg.norm(bends, axis=0)
        assert covariances[0, octave] == pytest.approx(bends @ bends.T / len(size), rel=1e-3, abs=0.01)
        assert sizes[0, octave] == pytest.approx([size.mean(), np.mean(size**2) ** 0.5, size.max()], rel=1e-3)


def test_a_loop_runs_where_no_folder_is_writable(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)

    def double(number):
        return 2 * number

    doubled = loop("i8(i8)")(double)
    assert (doubled(21), doubled.stats.cache_path) == (42, None)
