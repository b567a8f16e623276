"""What the network is asked to get right, as one loss for each picture of a batch."""

import torch
from torch import Tensor
from torch.nn import functional

from calibration.training.labels import BESIDE, CRACK, UNSURE
from edge.vision.contrast import PLOT_PX
from edge.vision.network import SQUARE_PX
from edge.vision.response import NEAR_LOGIT

SHORT_CRACK_PX = 150  # the area of the least crack worth finding
SHORT_CRACK_SQUARES = 8
SHORT_CRACK_PLOTS = 1
# What a stage misses is lost for good, while a later one can still refuse a false alarm.
SCREEN_MISS_COST, TRUNK_MISS_COST = 4, 3


def near_crack(labels: Tensor) -> Tensor:
    return (labels == CRACK) | (labels == BESIDE)


def plot_losses(logits: Tensor, labels: Tensor) -> Tensor:
    """Whether a crack touches each plot. Both are pictures × 1 × rows × columns."""
    by_plot = functional.pixel_unshuffle(labels, PLOT_PX).flatten(2).transpose(1, 2)
    return square_losses(logits.flatten(1).float(), by_plot, SHORT_CRACK_PLOTS, miss_cost=1)


def screen_losses(logits: Tensor, presence: Tensor) -> Tensor:
    """Whether the trunk sees a crack in each plot."""
    seen = functional.max_pool2d(presence.detach().float(), PLOT_PX // SQUARE_PX).sigmoid()
    return functional.binary_cross_entropy_with_logits(
        logits.float(), seen, pos_weight=torch.tensor(SCREEN_MISS_COST), reduction="none"
    ).mean((1, 2, 3))


def square_losses(
    presence: Tensor, labels: Tensor, least: int = SHORT_CRACK_SQUARES, miss_cost: float = TRUNK_MISS_COST
) -> Tensor:
    """Whether a crack touches each square. `labels` is pictures × squares × pixels."""
    touched = near_crack(labels).any(2)
    known = touched | (labels != UNSURE).all(2)
    return _mismatch(presence, touched, known, least, miss_cost)


def pixel_losses(logits: Tensor, labels: Tensor) -> Tensor:
    """One logit answers two questions: above NEAR_LOGIT a crack runs close by, above 0 this pixel is in it.

    A faint hairline can be surely there while its exact pixels stay in doubt.
    """
    logits, labels = logits.flatten(1), labels.flatten(1)
    known = labels != UNSURE
    inside = _mismatch(logits, labels == CRACK, known, SHORT_CRACK_PX, TRUNK_MISS_COST)
    return (
        inside + _mismatch(logits - NEAR_LOGIT, near_crack(labels), known, SHORT_CRACK_PX, TRUNK_MISS_COST)
    ) / 2


def _mismatch(logits: Tensor, wanted: Tensor, known: Tensor, least: int, miss_cost: float) -> Tensor:
    """Cross-entropy and Dice for each picture, so that a hairline weighs as much as a gaping crack."""
    wanted, weights = wanted.float(), known.float()
    area = wanted.sum(1)
    costs = weights + (miss_cost - 1) * wanted
    errors = functional.binary_cross_entropy_with_logits(logits, wanted, costs, reduction="none")
    found = logits.sigmoid() * weights
    dice = 1 - (2 * (found * wanted).sum(1) + least) / (found.sum(1) + area + least)
    # A picture with no place given still has a crack at its likeliest spots.
    vague = ~known.any(1)
    somewhere = torch.zeros(len(logits))
    somewhere[vague] = functional.softplus(-logits[vague].topk(2 * least).values).mean(1)
    return errors.sum(1) / (12 * least + area) + dice + 0.3 * somewhere
