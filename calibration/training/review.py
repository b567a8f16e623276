"""The trunk goes over the labels of cracked pictures, once it knows what a crack is.

Masks leave out many fine cracks, and taught as sound these would blind it to their like.
"""

import cv2
import numpy as np
import torch

from calibration.training.labels import CRACK, SOUND, UNSURE, Labelled, darkest_under_brush, disc
from calibration.training.network import Trunk, from_codes
from edge.records.arrays import Floats, Mask
from edge.vision.contrast import PLOT_PX, local_contrast, mirrored_to, to_cells
from edge.vision.network import SQUARE_PX

SUSPECTED_LOGIT, SEEN_LOGIT = -2, 0.5
EDGE_PX = 7  # so far from a labelled crack the label stands, or its edges would not be learnt
WIDEST_MISSED_PX = 30  # nobody overlooks a wider crack, so that is tar or a wet patch
LEAST_SEEN_PX = 600


def reviewed(trunk: Trunk, picture: Labelled) -> Labelled:
    grey, labels = picture.grey, picture.labels
    if not labels.any():
        return picture
    presence = _presence(trunk, picture)
    if (labels == UNSURE).all():
        brush = (presence > SEEN_LOGIT).view(np.uint8)
        if brush.sum() < LEAST_SEEN_PX or _wide_parts(brush).any():
            return picture
        labels = darkest_under_brush(grey, brush)
    suspected = (presence > SUSPECTED_LOGIT).view(np.uint8)
    settled = cv2.dilate((labels == CRACK).view(np.uint8) | _wide_parts(suspected), disc(2 * EDGE_PX + 1))
    return Labelled(grey, np.where((suspected > settled) & (labels == SOUND), np.uint8(UNSURE), labels))


@torch.no_grad()
def _presence(trunk: Trunk, picture: Labelled) -> Floats:
    """For each pixel."""
    cells = torch.from_numpy(to_cells(mirrored_to(PLOT_PX, local_contrast(picture.grey))))
    squares = trunk(from_codes(cells)[None].permute(0, 3, 1, 2))[0][0, 0].numpy()
    height, width = picture.grey.shape
    return np.asarray(cv2.resize(squares, None, fx=SQUARE_PX, fy=SQUARE_PX)[:height, :width])


def _wide_parts(mask: Mask) -> Mask:
    return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((WIDEST_MISSED_PX,) * 2, np.uint8)))
