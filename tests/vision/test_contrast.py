import numpy as np
import pytest

from edge.vision.contrast import local_contrast


@pytest.mark.parametrize("surface", [20, 100, 230])
def test_a_pixels_code_is_the_arcsinh_of_its_contrast(surface):
    grey = np.full((96, 4100), surface, np.uint8)
    spots = np.s_[49, 2:4098:16]  # between the samples that give the surroundings
    grey[spots] = levels = np.arange(256)
    knees = (np.minimum(levels / surface, 1.77) - 1) / 0.08
    expected = 128 + 127 * np.arcsinh(knees) / np.arcsinh(1 / 0.08)
    assert local_contrast(grey)[spots] == pytest.approx(expected, abs=0.8)


def test_uneven_light_leaves_no_contrast():
    light = np.add.outer(np.linspace(60, 140, 1000), np.linspace(0, 90, 1200))
    assert np.abs(local_contrast(light.round().astype(np.uint8))[150:-150, 150:-150] - 128.0).max() <= 8
