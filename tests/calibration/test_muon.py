import pytest

pytest.importorskip("torch", reason="needs the train extra")

import torch

from calibration.training.muon import Muon


@pytest.mark.parametrize("shape", [(16, 8, 3, 3), (32, 8, 1, 1), (1, 48, 1, 1)])
def test_it_takes_the_steps_of_pytorchs_own(shape):
    torch.manual_seed(0)
    start = torch.randn(shape).to(memory_format=torch.channels_last)
    kernel, matrix = start.clone(), start.flatten(1).clone()
    ours = Muon([kernel])
    theirs = torch.optim.Muon([matrix], 0.1, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    ours.param_groups[0]["lr"] = 0.1
    for _ in range(5):
        kernel.grad = torch.randn(shape)
        matrix.grad = kernel.grad.flatten(1).clone()
        ours.step()
        theirs.step()
    assert (kernel.flatten(1) - matrix).norm() < 0.03 * (kernel - start).norm()
