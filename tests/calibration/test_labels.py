"""What the networks are taught about real pictures."""

import cv2
import numpy as np
import pytest

from calibration.training.labels import CRACK, SOUND, UNSURE, Labelled, darkest_under_brush
from edge.synthetic.cracks import DrawnCrack, paint_crack
from edge.synthetic.scene import draw_scene


def level_cracks(*rows_and_widths_px):
    cracks = (
        DrawnCrack(np.float32([(0, row), (255, row)]), np.float32([width_px] * 2))
        for row, width_px in rows_and_widths_px
    )
    return paint_crack(draw_scene(0, 256, 256, crack_count=0).grey, *cracks)


@pytest.mark.parametrize("width_px", [2, 4, 10])
def test_a_brush_is_narrowed_to_the_crack_under_it(width_px):
    brush = cv2.line(np.zeros((256, 256), np.uint8), (0, 101), (255, 101), 255, width_px + 4)
    labels = darkest_under_brush(level_cracks((100.5, width_px)), brush)
    assert (labels == CRACK).sum() / 256 == pytest.approx(width_px, abs=0.6)


@pytest.fixture
def review():
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from calibration.training.review import reviewed

    def sees_what_is_dark(cells):
        return (-torch.nn.functional.avg_pool2d(cells.mean(1, keepdim=True), 2) * 12 - 12,)

    return lambda grey, labels: reviewed(sees_what_is_dark, Labelled(grey, labels)).labels


def test_a_crack_that_the_mask_left_out_is_not_taught_as_sound(review):
    labels = np.zeros((256, 256), np.uint8)
    labels[57:64] = CRACK
    after = review(level_cracks((60, 7), (180, 7)), labels)
    assert (after[180] == UNSURE).all()
    assert np.array_equal(after[50:71], labels[50:71])
    assert (after[80:160] == SOUND).mean() > 0.99


def test_a_dark_line_in_a_picture_called_clean_stays_sound(review):
    assert (review(level_cracks((180, 7)), np.zeros((256, 256), np.uint8)) == SOUND).all()


def test_a_crack_known_only_to_be_somewhere_gets_its_place(review):
    after = review(level_cracks((180, 7)), np.full((256, 256), UNSURE, np.uint8))
    assert (after[180] == CRACK).all()
    assert (after[:160] == SOUND).mean() > 0.99
