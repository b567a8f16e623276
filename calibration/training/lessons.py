"""What each network learns, from which samples, and for how long."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from calibration.training.fitting import Lesson
from calibration.training.hard_samples import draw_for_verifier, draw_mixed
from calibration.training.losses import near_crack, pixel_losses, plot_losses, screen_losses, square_losses
from calibration.training.network import CrackNetwork, Screen, from_codes, refiner_input
from calibration.training.samples import Sampler
from calibration.training.stock import SAMPLE_PX
from calibration.training.verifier import Verifier
from edge.vision.contrast import to_cells
from edge.vision.network import OWN_CELLS, SQUARE_PX, patch_cells

REFINED_SQUARES = 128  # of each sample: those on a crack, then the likeliest others


def first_round(network: CrackNetwork, sampler: Sampler, steps: int) -> Lesson:
    return Lesson(network, lambda *batch: [_crack_losses(network, *batch)[0]], sampler.draw, steps, 3e-3)


def second_round(network: CrackNetwork, screen: Screen, sampler: Sampler, steps: int) -> Lesson:
    """On harder samples. Meanwhile the screen learns where the trunk will see something."""

    def losses(codes: Tensor, labels: Tensor) -> list[Tensor]:
        with _mixed_precision():
            (logits,) = screen(from_codes(_by_cell(codes)).permute(0, 3, 1, 2))
        crack_losses, presence = _crack_losses(network, codes, labels)
        return [crack_losses, screen_losses(logits, presence)]

    return Lesson(nn.ModuleList([network, screen]), losses, partial(draw_mixed, sampler), 2 * steps, 2e-3)


def verifying(verifier: Verifier, sampler: Sampler, steps: int) -> Lesson:
    def losses(codes: Tensor, labels: Tensor) -> list[Tensor]:
        with _mixed_precision():
            logits, _ = verifier(
                functional.pixel_unshuffle(from_codes(codes), 2).contiguous(memory_format=torch.channels_last)
            )
        return [plot_losses(logits, labels)]

    return Lesson(verifier, losses, partial(draw_for_verifier, sampler), steps, 1e-3, muon=False)


def _crack_losses(network: CrackNetwork, codes: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """With the trunk's map of presence."""
    cells, labels = _by_cell(codes), _by_cell(labels).flatten(1, 2)
    side = SAMPLE_PX // SQUARE_PX
    patches = torch.from_numpy(patch_cells(*np.divmod(np.arange(side**2), side), tuple(cells.shape[1:3])))
    labels = labels.index_select(1, patches[:, OWN_CELLS].flatten()).view(len(cells), side**2, -1)
    with _mixed_precision():
        maps = network.trunk(from_codes(cells).permute(0, 3, 1, 2))
    presence, features = (each.permute(0, 2, 3, 1).flatten(1, 2) for each in maps)
    presence = presence[..., 0].float()

    on_crack = 100 + torch.rand(presence.shape)
    chosen = torch.where(near_crack(labels).any(2), on_crack, presence.detach()).topk(REFINED_SQUARES).indices
    sample = torch.arange(len(cells))[:, None]
    seen = cells.flatten(1, 2)[sample[..., None], patches[chosen]].flatten(2)
    with _mixed_precision():
        (logits,) = network.refiner(refiner_input(seen, features[sample, chosen])[None].permute(0, 3, 1, 2))
    logits = logits[0].permute(1, 2, 0).float()
    return 0.5 * square_losses(presence, labels) + pixel_losses(logits, labels[sample, chosen]), maps[0]


def _by_cell(pictures: Tensor) -> Tensor:
    cells = to_cells(pictures.contiguous().numpy().reshape(-1, SAMPLE_PX))
    return torch.from_numpy(cells.reshape(len(pictures), -1, *cells.shape[1:]))


def _mixed_precision() -> torch.autocast:
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())
