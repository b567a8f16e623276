"""Drawn cracks in all the guises that photographs show, with exact labels."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from calibration.training.labels import CRACK, disc
from calibration.training.textures import roughness
from edge.records.arrays import Floats, Grey
from edge.synthetic.clutter.brushes import shifted
from edge.synthetic.cracks import DrawnCrack, grow_branch, grow_crack, opening
from edge.synthetic.noise import blotches, clouds, log_uniform, zigzag

WIDTH_BANDS_PX = {(0.6, 1.6): 0.45, (1.6, 5): 0.28, (5, 20): 0.15, (20, 110): 0.12}  # and their shares
NARROWEST_LABEL_PX = 2
CLEAN_BREAK_SHARE = 0.15

Fracture = Callable[[Generator, Floats], tuple[list[DrawnCrack], Floats]]


def add_fracture(rng: Generator, picture: Floats, labels: Grey, paint: Fracture | None = None) -> None:
    """Paint a crack and its branches on a square picture, and label them, in place."""
    paint = paint or (clean_break if rng.random() < CLEAN_BREAK_SHARE else worn_crack)
    cracks, gap = paint(rng, picture)
    lines = [DrawnCrack(each.path_px, np.full_like(each.widths_px, NARROWEST_LABEL_PX)) for each in cracks]
    labels[(gap > 0.5) | (opening(picture.shape, lines) > 127)] = CRACK


def clean_break(rng: Generator, picture: Floats) -> tuple[list[DrawnCrack], Floats]:
    """Even in width and shade, as in paint or fresh render. Only its wandering tells it from a cable."""
    size_px, width_px, bend_px = len(picture), log_uniform(rng, 1, 24), log_uniform(rng, 6, 45)
    along = np.arange(0, size_px * rng.uniform(0.7, 2), 3, dtype=np.float32)
    turns = zigzag(rng, along, bend_px) * log_uniform(rng, 0.1, 0.5)
    if rng.random() < 0.5:  # straight runs between sharp corners
        turns = np.repeat(turns[:: int(bend_px / 3)], int(bend_px / 3))[: len(along)]
    headings = rng.uniform(0, 2 * np.pi) + turns + rng.uniform(0, 0.3) * zigzag(rng, along, 90)
    path = 3 * np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    path += rng.uniform(0.15, 0.85, 2) * size_px - path[len(path) // 2]
    widths_px = width_px * np.exp(rng.choice([0, 0.15]) * zigzag(rng, along, 50))
    crack = DrawnCrack(path.astype(np.float32), widths_px.astype(np.float32))
    gap = opening(picture.shape, [crack]).astype(np.float32) / 255
    darkness = min(max(rng.uniform(0.35, 0.92), 1.5 * _least_visible(picture, width_px)), 0.95)
    picture *= 1 - darkness * cv2.GaussianBlur(gap, (0, 0), rng.uniform(0.5, 1.6))
    return [crack], gap


def straight_crack(rng: Generator, picture: Floats) -> tuple[list[DrawnCrack], Floats]:
    """Along a bar or a load. Only its fine jitter tells it from a seam."""
    return worn_crack(rng, picture, straight=True)


def distant_crack(rng: Generator, picture: Floats) -> tuple[list[DrawnCrack], Floats]:
    """From afar its jitter is lost: a smooth, dull line that comes and goes among the stones."""
    size_px, width_px = len(picture), log_uniform(rng, 1.2, 3.5)
    span_px, wander = size_px * log_uniform(rng, 0.4, 1.6), rng.uniform(0.03, 0.11)
    crack = grow_crack(rng, np.zeros(2, np.float32), rng.uniform(0, 2 * np.pi), span_px, width_px, wander)
    _move_middle(crack, rng.uniform(0.05, 0.95, 2) * size_px)
    gap = opening(picture.shape, [crack]).astype(np.float32) / 255
    shade = min(_least_visible(picture, width_px) * log_uniform(rng, 1.2, 2.4), 0.8) * gap
    shade *= np.clip(1 + rng.uniform(0.1, 0.5) * clouds(rng, picture.shape, rng.uniform(8, 40)), 0.1, 1.2)
    picture += gap * rng.uniform(0, 0.8) * (cv2.blur(picture, (15, 15)) - picture)
    if rng.random() < 0.4:  # damp spreads from it
        picture *= 1 - rng.uniform(0.3, 1) * cv2.GaussianBlur(shade, (0, 0), rng.uniform(2, 5))
    picture *= 1 - cv2.GaussianBlur(shade, (0, 0), rng.uniform(0.4, 0.9))
    return [crack], gap


def gaping_crack(rng: Generator, picture: Floats) -> tuple[list[DrawnCrack], Floats]:
    """Its edges have crumbled into bays and necks, so that each stretch alone could pass for a hole."""
    size_px, width_px = len(picture), log_uniform(rng, 5, 70)
    heading_rad, wander, spread = rng.uniform(0, 2 * np.pi), rng.uniform(0.1, 0.24), rng.uniform(0.25, 0.6)
    crack = grow_crack(rng, np.zeros(2, np.float32), heading_rad, 2.2 * size_px, width_px, wander, spread)
    _move_middle(crack, rng.uniform(0.1, 0.9, 2) * size_px)
    softened = cv2.blur(
        opening(picture.shape, [crack]).astype(np.float32) / 255, (int(width_px / 2) | 1,) * 2
    )
    crumbs = rng.uniform(0.2, 0.5) * clouds(rng, picture.shape, 0.6 * width_px) - rng.uniform(
        0, 0.25
    ) * _stones(picture)
    gap = np.clip((softened * (1 + crumbs) - 0.45) * log_uniform(rng, 3, 12) + 0.5, 0, 1)
    depth = rng.uniform(0.6, 1) * (1 + rng.uniform(0, 0.2) * clouds(rng, picture.shape, width_px))
    picture *= 1 - gap * np.clip(depth, 0.4, 0.97)
    return [crack], gap


def silted_crack(rng: Generator, picture: Floats) -> tuple[list[DrawnCrack], Floats]:
    """Filled with sand and dirt: a dull band as rough as the surface, open only here and there."""
    cracks = _branching(rng, len(picture), log_uniform(rng, 3, 16))
    gap = opening(picture.shape, cracks).astype(np.float32) / 255
    cores = [DrawnCrack(each.path_px, each.widths_px * rng.uniform(0.2, 0.6)) for each in cracks]
    unfilled = np.clip(0.5 + clouds(rng, picture.shape, rng.uniform(10, 40)), 0, 1)
    picture *= 1 - rng.uniform(0.3, 0.8) / 255 * unfilled * opening(picture.shape, cores)
    picture *= 1 - rng.uniform(0.2, 0.45) * cv2.GaussianBlur(gap, (0, 0), rng.uniform(0.8, 2.5))
    return cracks, gap


def stained_crack(rng: Generator, picture: Floats) -> tuple[list[DrawnCrack], Floats]:
    """An open crack with a damp patch or a shadow against it, which adds nothing to its width."""
    width_px = log_uniform(rng, 2, 30)
    cracks = _branching(rng, len(picture), width_px)
    gap = opening(picture.shape, cracks).astype(np.float32) / 255
    reach_px = int(rng.uniform(6, 35) + width_px)
    damp = cv2.blur(shifted(rng, gap, reach_px * rng.uniform(0, 0.5)), (reach_px, reach_px))
    damp *= (1 + 0.6 * clouds(rng, picture.shape, rng.uniform(20, 70))) / (damp.max() + 1e-6)
    picture *= 1 - rng.uniform(0.15, 0.5) * np.clip((damp - 0.45) * log_uniform(rng, 2, 12), 0, 1)
    picture *= 1 - rng.uniform(0.55, 0.92) * cv2.GaussianBlur(gap, (0, 0), rng.uniform(0.4, 1))
    return cracks, gap


def worn_crack(rng: Generator, picture: Floats, straight: bool = False) -> tuple[list[DrawnCrack], Floats]:
    """Returns the cracks drawn, and the share of each pixel that they cover."""
    band_px = rng.choice(list(WIDTH_BANDS_PX), p=list(WIDTH_BANDS_PX.values()))
    width_px = log_uniform(rng, *band_px)
    while _least_visible(picture, width_px) > 0.7 and width_px < 4:
        width_px *= 1.5
    cracks = _branching(rng, len(picture), width_px)
    if straight:
        cracks = [_straightened(rng, cracks[0])]
    gap = opening(picture.shape, cracks).astype(np.float32) / 255
    if width_px > 3 and rng.random() < 0.85:
        chips = clouds(rng, picture.shape, max(4, width_px / 2)) * rng.uniform(0, 0.5)
        if rng.random() < 0.5:  # the break runs around the stones
            chips -= _stones(picture) * rng.uniform(0, 0.3)
        softened = cv2.blur(gap, (int(width_px / 3) * 2 + 1,) * 2)
        gap = np.clip((softened * (1 + chips) - 0.45) * (1 + width_px / 3) + 0.5, 0, 1) * (softened > 0.02)

    faintest = min(_least_visible(picture, width_px), 0.7)
    darkness = faintest * min(6, 0.95 / faintest) ** (rng.random() ** 1.3)
    if width_px > 5:
        darkness = max(darkness, rng.uniform(0.35, 0.9))
    shade = gap * darkness
    dust = rng.uniform(0, 0.5 if width_px < 4 else 0.25)
    shade *= np.clip(1 + dust * clouds(rng, picture.shape, max(rng.uniform(6, 40), width_px)), 0.15, 1.5)
    _weather(rng, picture, gap, width_px, darkness)
    if rng.random() < 0.6:  # the surface's texture ends at the gap
        picture += gap * rng.uniform(0.5, 1) * (cv2.blur(picture, (15, 15)) - picture)
    if width_px > 15 and rng.random() < 0.5:  # rubble, and one wall of the gap in the light
        lit = shifted(rng, gap, width_px * rng.uniform(0.2, 0.5)) < 0.5
        shade *= np.clip(1 - rng.uniform(0, 0.6) * lit + 0.12 * clouds(rng, picture.shape, 14), 0.2, 1.2)
    if 1.5 < width_px < 25 and picture.mean() < 180 and rng.random() < 0.2:
        picture += np.minimum(shade * 1.3, 1) * (250 - picture)  # efflorescence
    else:
        picture *= 1 - np.minimum(cv2.GaussianBlur(shade, (0, 0), log_uniform(rng, 0.25, 0.9)), 0.96)
    return cracks, gap


def transplant(rng: Generator, picture: Floats, donor: Floats, crack: NDArray[np.bool_]) -> None:
    """Lay a photographed crack on another surface, as faint as that surface lets it be seen."""
    around = cv2.blur(cv2.dilate(crack.view(np.uint8), disc(5)).astype(np.float32), (3, 3))
    surface = cv2.blur(donor * (1 - around), (61, 61)) / (cv2.blur(1 - around, (61, 61)) + 1e-3)
    shade = around * np.clip(1 - donor / (surface + 1), -0.2, 1)
    faintest = max(_least_visible(picture, 2), min(7 * crack.mean(), 0.35))  # a faint wide band is a stain
    darkness = min(faintest * log_uniform(rng, 1.1, 3), 0.8)
    picture += crack * rng.uniform(0, 0.8) * (cv2.blur(picture, (15, 15)) - picture)
    picture *= 1 - np.minimum(shade * darkness / max(shade[crack].mean(), 0.03), 0.92)


def _branching(rng: Generator, size_px: int, width_px: float) -> list[DrawnCrack]:
    heading_rad = rng.uniform(0, 2 * np.pi)
    span_px = size_px * (2.2 if width_px > 12 else 1.6 if rng.random() < 0.7 else rng.uniform(0.45, 1.2))
    wander, spread = rng.uniform(0.06, 0.24), rng.uniform(0.05, 0.45 if width_px < 30 else 0.3)
    trunk = grow_crack(rng, np.zeros(2, np.float32), heading_rad, span_px, width_px, wander, spread)
    _move_middle(trunk, rng.uniform(0.03, 0.97, 2) * size_px)
    branch_count = rng.choice([0, 0, 0, 0, 1, 1, 2, 4])
    return [trunk, *(grow_branch(rng, trunk, rng.uniform(25, 170), wander) for _ in range(branch_count))]


def _move_middle(crack: DrawnCrack, to_px: np.ndarray) -> None:
    crack.path_px[:] += to_px - crack.path_px[len(crack.path_px) // 2]


def _stones(picture: Floats) -> Floats:
    """How far each pixel stands out from the surface, in its spreads. A break runs around the pale ones."""
    return np.asarray(np.clip((picture - picture.mean()) / (picture.std() + 1), -2, 2))


def _straightened(rng: Generator, crack: DrawnCrack) -> DrawnCrack:
    path = crack.path_px
    wander = path - np.linspace(path[0], path[-1], len(path), dtype=np.float32)
    sweeps = gaussian_filter1d(wander, rng.uniform(4, 10), axis=0, mode="nearest")
    return DrawnCrack(path - rng.uniform(0.7, 1) * sweeps, crack.widths_px)


def _least_visible(picture: Floats, width_px: float) -> float:
    """The darkness at which a crack of this width just stands out from the surface's own texture."""
    return (1.7 * roughness(picture, int(np.clip(width_px, 1, 9))) + 0.04) / min(width_px / 1.7, 1)


def _weather(rng: Generator, picture: Floats, gap: Floats, width_px: float, darkness: float) -> None:
    """A lit lip, a damp or limy margin, and pits along the way."""
    if rng.random() < 0.35:
        lip = shifted(rng, gap, 1 + min(width_px * 0.6, 5))
        picture *= 1 + darkness * rng.uniform(0.1, 0.5) * lip * (1 - gap)
    if rng.random() < 0.35:
        margin = cv2.blur(cv2.blur(gap, (int(rng.uniform(4, 16) + width_px),) * 2), (5, 5))
        margin *= np.clip(1 + 0.6 * clouds(rng, picture.shape, 20), 0, 2) / (margin.max() + 1e-6)
        picture *= 1 + rng.uniform(-0.6, 0.4) * max(darkness, 0.4) * margin
    if width_px < 5 and rng.random() < 0.35:
        pits = (blotches(rng, picture.shape, 4) > 1.2) * cv2.dilate(gap, disc(5))
        picture *= 1 - np.minimum(pits * darkness * 1.2, 0.8)
