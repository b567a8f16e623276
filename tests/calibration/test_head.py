"""Fitting the head."""

import numpy as np
import pytest

from calibration.head import fit_head
from edge.vision.head import Head
from edge.vision.traits import IMPRESSIONS, TRAITS
from edge.vision.verifier import LOOKS

EVIDENCE, BORDER_SHARE = map(list(TRAITS).index, ("evidence", "border_share"))


def cases(seed, count=4000):
    rng = np.random.default_rng(seed)
    descriptions = np.zeros((count, len(TRAITS) + IMPRESSIONS), np.float32)
    descriptions[:, : len(TRAITS)] = rng.standard_normal((count, len(TRAITS)))
    return rng, descriptions, rng.random(count) < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_a_crack_within_a_frame_is_believed_though_every_one_taught_left_its_picture(seed):
    rng, descriptions, true = cases(seed)
    descriptions[:, EVIDENCE] += 4 * true
    descriptions[:, BORDER_SHARE] = 0.1 * (true | (rng.random(len(true)) < 0.5))
    head = Head(fit_head(descriptions, true, seed, rounds=100))
    descriptions[:, BORDER_SHARE] = 0
    accepted = head.confidences(descriptions) >= 0.5
    assert accepted[true].mean() > 0.9
    assert accepted[~true].mean() < 0.03


@pytest.mark.parametrize("look", LOOKS)
def test_the_head_is_in_doubt_until_it_hears_the_look_that_tells(look):
    (_, taught, taught_true), (_, descriptions, true) = cases(0), cases(1)
    for each, truth in (taught, taught_true), (descriptions, true):
        each[:, BORDER_SHARE] = 0
        each[:, look.columns[-1]] += 8 * truth
    head = Head(fit_head(taught, taught_true, 0, rounds=100))
    assert ((head.confidences(descriptions) >= 0.5) == true).mean() > 0.99
    for unheard in reversed(LOOKS):
        descriptions[:, unheard.columns] = np.nan
        if LOOKS.index(unheard) <= LOOKS.index(look):
            assert 0.1 < head.confidences(descriptions).mean() < 0.2  # false cases count six times
