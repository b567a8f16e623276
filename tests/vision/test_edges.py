"""Which pixels of a crack count as inside it."""

import cv2
import numpy as np
import pytest

from edge.vision.contrast import to_cells
from edge.vision.edges import pixels_inside
from edge.vision.response import NEAR_CODE


def inside(codes):
    cells = to_cells(np.ascontiguousarray(codes))
    rows, columns = np.nonzero(cells.max(axis=2) > NEAR_CODE)
    marks = np.zeros(cells.shape, bool)
    marks[rows, columns] = pixels_inside(rows, columns, cells[rows, columns], cells.shape[:2])
    return marks.reshape(*cells.shape[:2], 4, 4).transpose(0, 2, 1, 3).reshape(codes.shape)


@pytest.mark.parametrize("seed", range(5))
def test_the_edges_turn_with_the_picture_and_keep_to_pixels_near_a_crack(seed):
    hills = cv2.GaussianBlur(np.random.default_rng(seed).standard_normal((48, 64)), (0, 0), 2)
    codes = np.clip(60 + 500 * hills, 0, 255).astype(np.uint8)
    marks = inside(codes)
    assert 0 < marks.sum() < (codes > NEAR_CODE).sum()
    assert (codes[marks] > NEAR_CODE).all()
    assert (inside(np.rot90(codes)) == np.rot90(marks)).all()


def test_a_speck_is_dropped_and_a_pinhole_filled():
    codes = np.zeros((32, 32), np.uint8)
    codes[10:16] = 200
    expected = codes > 0
    codes[12, 7], codes[25, 20] = NEAR_CODE + 1, 200
    assert (inside(codes) == expected)[:, 1:-1].all()
