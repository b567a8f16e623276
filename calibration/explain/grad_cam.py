"""Grad-CAM++, from feature maps and the gradient of the evidence with respect to them."""

import numpy as np

from edge.records.arrays import Floats


def grad_cam_plus_plus(maps: Floats, gradients: Floats) -> Floats:
    """Both are channels × rows × columns, and the maps are not negative. The result is rows × columns.

    The class score is the exponential of the evidence, so its higher derivatives are powers of the gradient.
    """
    rising = np.maximum(gradients, 0)
    alphas = 1 / (2 + maps.sum(axis=(1, 2), keepdims=True) * rising)
    return np.tensordot((alphas * rising).sum(axis=(1, 2)), maps, 1).astype(np.float32)
