"""Training pictures of the kinds on which a network fails after its first round."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from calibration.training import fractures
from calibration.training.camera import photograph
from calibration.training.labels import CRACK, SOUND, UNSURE, Labelled
from calibration.training.samples import Sampler, add_clutter, cut, uncut
from calibration.training.textures import cobbles, grit
from edge.records.arrays import Floats, Grey
from edge.synthetic.clutter import PAINTERS, Painter, marks, objects
from edge.synthetic.noise import log_uniform
from edge.vision.contrast import CELL_PX, halved

Kind = Callable[[Sampler, Generator, int, bool], Labelled]
Cutter = Callable[[Generator, Labelled, int], tuple[Floats, Grey]]

_FRACTURES: tuple[fractures.Fracture, ...] = (
    *[fractures.worn_crack, fractures.straight_crack, fractures.gaping_crack] * 2,
    fractures.silted_crack,
    fractures.stained_crack,
    fractures.clean_break,
)
_ON_GRAVEL = (*[fractures.distant_crack] * 5, fractures.silted_crack, fractures.gaping_crack, *_FRACTURES)
_LOOK_ALIKES: tuple[Painter, ...] = (
    *[objects.vegetation, marks.chipped_joint, marks.dark_patch, marks.scabs, objects.plain_line] * 2,
    marks.recess,
    objects.background,
    marks.spall,
    marks.formwork_lines,
)


def draw_mixed(sampler: Sampler, rng: Generator, size_px: int, cracked: bool) -> Labelled:
    """Many are ordinary samples, so that nothing is forgotten."""
    kinds: dict[Kind, float] = {
        Sampler.draw: 0.32,
        _gravel: 0.09,
        _slanted_gravel: 0.07,
        _look_alikes: 0.11,
        _real: 0.12,
        partial(_real, cutter=_raked_cut): 0.07,
        _scuffed: 0.08,
        _soft: 0.09,
        _from_afar: 0.05,
    }
    return list(kinds)[rng.choice(len(kinds), p=list(kinds.values()))](sampler, rng, size_px, cracked)


def draw_for_verifier(sampler: Sampler, rng: Generator, size_px: int, cracked: bool) -> Labelled:
    """Half are at half size, as in its first look at a candidate."""
    if rng.random() < 0.5:
        return draw_mixed(sampler, rng, size_px, cracked)
    near = draw_mixed(sampler, rng, 2 * size_px, cracked)
    return Labelled(halved(near.grey), near.labels.reshape(size_px, 2, size_px, 2).max(axis=(1, 3)))


def draw_plain(sampler: Sampler, rng: Generator, size_px: int) -> Labelled:
    """One even crack, with nothing else in view."""
    picture, labels = sampler.surface(rng, size_px, 0.2), np.zeros((size_px, size_px), np.uint8)
    fractures.add_fracture(rng, picture, labels, fractures.clean_break)
    return Labelled(photograph(rng, picture, 0.5), labels)


def draw_close(sampler: Sampler, rng: Generator, size_px: int, cracked: bool) -> Labelled:
    """From so near that cracks, gaps and cables are all wide."""
    kind = _look_alikes if rng.random() < 0.6 else Sampler.draw
    far = kind(sampler, rng, size_px // int(rng.integers(3, 5)), cracked)
    picture, labels = _stretched(far.grey, far.labels, size_px)
    grain = sampler.surface(rng, size_px, log_uniform(rng, 0.02, 0.1)) / 128
    return Labelled(photograph(rng, picture * grain, 0.5), labels)


def _gravel(sampler: Sampler, rng: Generator, size_px: int, cracked: bool) -> Labelled:
    texture = cobbles if rng.random() < 0.15 else grit
    picture = sampler.surface(rng, size_px, log_uniform(rng, 0.04, 0.25)) * texture(rng, size_px)
    if cracked and rng.random() < 0.3:
        donor, labels = cut(rng, sampler.whole(rng, cracked), size_px)
        if (crack := labels == CRACK).any():
            fractures.transplant(rng, picture, donor, crack)
            return Labelled(photograph(rng, picture, 0.8), np.where(crack, labels, np.uint8(SOUND)))
    return _finished(rng, picture, cracked, rng.poisson(0.4), PAINTERS, _ON_GRAVEL)


def _slanted_gravel(sampler: Sampler, rng: Generator, size_px: int, cracked: bool) -> Labelled:
    """Enlarged one way more than the other, so that its grains lie in streaks."""
    upright = _gravel(sampler, rng, size_px, cracked)
    rows, columns = (round(size_px / zoom) for zoom in (rng.uniform(1, 1.3), rng.uniform(1.3, 2.2)))
    return Labelled(*_stretched(upright.grey[:rows, :columns], upright.labels[:rows, :columns], size_px))


def _look_alikes(sampler: Sampler, rng: Generator, size_px: int, cracked: bool) -> Labelled:
    return _finished(rng, sampler.surface(rng, size_px), cracked, 1 + rng.poisson(0.4), _LOOK_ALIKES)


def _scuffed(sampler: Sampler, rng: Generator, size_px: int, cracked: bool) -> Labelled:
    """A worn, smooth surface, whose faint scratches chance to line up into what looks like a crack."""
    wear = np.ones((size_px, size_px), np.float32)
    for _ in range(round(rng.uniform(4, 22) * size_px / 300)):
        rng.choice(np.array([marks.scratches, marks.stains, marks.drag_marks, *[marks.gouges] * 4]))(
            rng, wear
        )
    cv2.pow(np.maximum(wear, 0.1), rng.uniform(0.2, 0.6), wear)
    picture = sampler.surface(rng, size_px, log_uniform(rng, 0.015, 0.06)) * wear
    return _finished(rng, picture, cracked, rng.poisson(0.4), (marks.rims, marks.bugholes, marks.scabs))


def _real(sampler: Sampler, rng: Generator, size_px: int, cracked: bool, cutter: Cutter = cut) -> Labelled:
    """A photograph with nothing drawn on it."""
    source = sampler.whole(rng, cracked)
    if (source.labels == UNSURE).all():
        return uncut(rng, source, size_px)
    picture, labels = cutter(rng, source, size_px)
    return Labelled(photograph(rng, picture, 0.3), labels)


def _raked_cut(rng: Generator, source: Labelled, size_px: int) -> tuple[Floats, Grey]:
    """At a slant, with its grain brought out as by a low sun and a drone's sharpening."""
    picture, labels = cut(rng, source, round(size_px * log_uniform(rng, 1, 1.6)))
    picture, labels = _stretched(picture[:size_px], labels[:size_px], size_px)
    grain = picture - cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.8, 2.5))
    picture += log_uniform(rng, 0.7, 3.5) * grain
    return picture, labels


def _soft(sampler: Sampler, rng: Generator, size_px: int, cracked: bool) -> Labelled:
    """As soft as a rig's frames normally are."""
    sample = (_real if rng.random() < 0.75 else _scuffed)(sampler, rng, size_px, cracked)
    picture = cv2.GaussianBlur(sample.grey.astype(np.float32), (0, 0), rng.uniform(0.9, 1.5))
    picture = picture + rng.uniform(1, 2.5) * rng.standard_normal(picture.shape, np.float32)
    return Labelled(np.clip(picture + 0.5, 0, 255).astype(np.uint8), sample.labels)


def _from_afar(sampler: Sampler, rng: Generator, size_px: int, cracked: bool) -> Labelled:
    """Photographs side by side, as the second pass sees them: there a stain is as slim as a crack."""
    piece_px = 48
    side_px = -(-size_px // piece_px) * piece_px
    grey, labels = np.zeros((2, side_px, side_px), np.uint8)
    for top, left in piece_px * np.argwhere(np.ones((side_px // piece_px,) * 2)):
        source = sampler.whole(rng, cracked and rng.random() < 0.6)
        row, column = (rng.integers(max(side - CELL_PX * piece_px, 0) + 1) for side in source.grey.shape)
        window = np.s_[row : row + CELL_PX * piece_px, column : column + CELL_PX * piece_px]
        own = source.labels[window]
        shade, crack, marked = (
            cv2.resize(each, (piece_px, piece_px), interpolation=cv2.INTER_AREA)
            for each in (source.grey[window], *(np.uint8(255) * each for each in (own == CRACK, own > 0)))
        )
        piece = np.s_[top : top + piece_px, left : left + piece_px]
        grey[piece] = cv2.convertScaleAbs(shade, alpha=140 / (np.percentile(shade, 70) + 1))
        labels[piece] = np.where(crack > 127, CRACK, np.where(marked, UNSURE, SOUND))
    return Labelled(grey[:size_px, :size_px], labels[:size_px, :size_px])


def _stretched(picture: np.ndarray, labels: Grey, size_px: int) -> tuple[np.ndarray, Grey]:
    size = size_px, size_px
    return (
        np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC)),
        np.asarray(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)),
    )


def _finished(
    rng: Generator,
    picture: Floats,
    cracked: bool,
    count: int,
    painters: tuple[Painter, ...],
    kinds: tuple[fractures.Fracture, ...] = _FRACTURES,
) -> Labelled:
    labels = np.zeros(picture.shape, np.uint8)
    picture *= rng.uniform(0.5, 1.5)
    if cracked:
        fractures.add_fracture(rng, picture, labels, kinds[rng.integers(len(kinds))])
    add_clutter(rng, picture, labels, count, painters)
    return Labelled(photograph(rng, picture, 0.8), labels)
