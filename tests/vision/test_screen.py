import cv2
import numpy as np
import pytest

from edge.vision.blocks import in_steps
from edge.vision.contrast import PLOT_PX
from edge.vision.screen import cover, suspect_plots

BLOCK = np.s_[PLOT_PX : 45 * PLOT_PX, PLOT_PX : 41 * PLOT_PX]


def times_covered(suspect):
    times = np.zeros(suspect.shape, int)
    for part in cover(suspect, BLOCK):
        times[in_steps(part, PLOT_PX)] += 1
    return times


@pytest.mark.parametrize("share", [0, 0.001, 0.01, 0.05, 0.3, 1])
@pytest.mark.parametrize("seed", range(5))
def test_each_suspect_plot_of_the_block_is_examined_once(seed, share):
    suspect = (np.random.default_rng(seed).random((46, 42)) < share).view(np.uint8)
    times, own = times_covered(suspect), in_steps(BLOCK, PLOT_PX)
    assert (times[own] >= suspect[own]).all()
    assert times.max() <= 1
    assert times.sum() == times[own].sum()


def test_a_diagonal_crack_spares_the_trunk_most_of_its_bounding_box():
    assert times_covered(cv2.line(np.zeros((46, 42), np.uint8), (0, 0), (41, 45), 1, 2)).mean() < 0.35


def test_a_faint_trail_is_followed_from_a_suspect_plot_but_not_from_nowhere():
    logits = np.full((9, 12), -6, np.float32)
    logits[1] = logits[7] = -2
    logits[1, 0] = 2
    expected = np.zeros(logits.shape, bool)
    expected[:3, :4] = True
    assert (suspect_plots(logits) == expected).all()
