import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the train extra")

import torch

from calibration.training.network import FEATURE_STEP, Trunk


def test_the_trunk_learns_with_no_feature_beyond_its_last_code():
    torch.manual_seed(0)
    trunk = Trunk()
    trunk.up8[1].weight.data *= 50
    _, features = trunk(torch.randn(2, 16, 16, 16))
    assert np.ptp(features.detach().numpy()) / FEATURE_STEP == pytest.approx(255)
