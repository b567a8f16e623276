import gc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.vision.gate.stencil import LANES, Stencil, aligned_zeros


def diagonal_steps(inside, source, out):
    out[0, 0] = step = inside.keeps((source[1, 2] - source[0, 0]) / (abs(source[0, 1]).sqrt() + 1))
    return [step * step, (step > 0).keeps(1), step.largest()]


STENCIL = Stencil(diagonal_steps)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 40), st.integers(1, 70))
def test_gives_what_numpy_gives_and_writes_only_the_vectors_that_it_walks(height, width):
    source, out = np.random.default_rng(width).standard_normal((2, height + 1, 90), np.float32)
    before, totals = out.copy(), np.empty(3, np.float32)
    STENCIL.bind((height, width), (source, out), totals)()

    steps = ((source[1:, 2:] - source[:-1, :-2]) / (np.sqrt(abs(source[:-1, 1:-1])) + 1))[:, :width]
    assert (out[:height, :width] == steps).all()
    assert totals == pytest.approx([(steps**2).sum(), (steps > 0).sum(), max(steps.max(), 0)], rel=1e-4)
    walked = np.s_[:height, : -(-width // LANES) * LANES]
    out[walked] = before[walked]
    assert (out == before).all()


@pytest.mark.parametrize(
    ("shape", "source", "total_count"),
    [
        ((9, 16), np.zeros((9, 40), np.float32), 3),
        ((8, 39), np.zeros((9, 40), np.float32), 3),
        ((0, 16), np.zeros((9, 40), np.float32), 3),
        ((8, 16), np.zeros((9, 40), np.int32), 3),
        ((8, 16), np.zeros((9, 41), np.float32), 3),
        ((8, 16), np.zeros((9, 40), np.float32), 2),
    ],
)
def test_refuses_arrays_that_it_would_overrun_or_misread(shape, source, total_count):
    with pytest.raises(ValueError, match=r"overrun|float32"):
        STENCIL.bind(shape, (source, np.zeros((9, 40), np.float32)), np.empty(total_count, np.float32))


def test_a_bound_call_keeps_its_code_and_its_arrays():
    totals = np.empty(3, np.float32)
    call = Stencil(diagonal_steps).bind(
        (1, 5), (np.arange(80, dtype=np.float32).reshape(2, 40), aligned_zeros((2, 40))), totals
    )
    gc.collect()
    call()
    assert totals[1:].tolist() == [5, 21]
