import numpy as np
import pytest

from edge.vision.groups import argquantile_by, extremes_by, median_by, on_main_axis, sum_rows_by


@pytest.mark.parametrize("seed", range(10))
def test_all_groups_at_once_get_what_each_would_alone(seed):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(20), 2 * rng.integers(0, 15, 20) + 1))
    values = rng.normal(0, 10 ** rng.uniform(-2, 3), len(groups)).astype(np.float32)
    codes = rng.integers(0, 256, (len(groups), 5), np.uint8)
    alone = [values[groups == group] for group in range(20)]
    assert median_by(groups, values) == pytest.approx([np.median(each) for each in alone])
    assert values[argquantile_by(groups, values, 1)].tolist() == [each.max() for each in alone]
    assert extremes_by(groups, values).T.tolist() == [[each.min(), each.max()] for each in alone]
    sums = [codes[groups == group].sum(axis=0) for group in range(20)]
    assert np.array_equal(sum_rows_by(groups, codes), sums)


@pytest.mark.parametrize("seed", range(10))
def test_a_straight_line_lies_along_its_own_axis_wherever_it_is(seed):
    rng = np.random.default_rng(seed)
    groups, along = np.repeat(np.arange(4), 41), np.tile(np.arange(-20, 21), 4)
    places = rng.uniform(0, 5000, (4, 2)) @ (1, 1j)
    places = places[groups] + along * np.exp(1j * rng.uniform(0, np.pi, 4))[groups]
    found, across = on_main_axis(groups, places.real.astype(np.float32), places.imag.astype(np.float32))
    assert np.abs(found) == pytest.approx(np.abs(along), abs=0.01)
    assert across == pytest.approx(0, abs=0.01)
