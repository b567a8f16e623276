"""What stands in front of the surface, or lies beyond it."""

import cv2
import numpy as np
from numpy.random import Generator

from edge.records.arrays import Floats
from edge.synthetic.clutter.brushes import arc, built_heading_rad, cover, shifted, strokes
from edge.synthetic.noise import blotches, clouds, log_uniform


def plain_line(rng: Generator, picture: Floats) -> Floats:
    """A matt cable or a marker's stroke, with neither shine nor shadow."""
    size_px = len(picture)
    path = arc(rng, size_px, size_px * rng.uniform(0.6, 3), built_heading_rad(rng), log_uniform(rng, 0.2, 4))
    line = strokes(size_px, [path], log_uniform(rng, 1, 14))
    cv2.GaussianBlur(line, (0, 0), rng.uniform(0.3, 1), line)
    return cover(picture, line, rng.uniform(8, 80))


def cables(rng: Generator, picture: Floats) -> Floats:
    size_px, width_px = len(picture), log_uniform(rng, 1, 28)
    count = rng.choice([1, 1, 2, 4])
    paths = [
        arc(rng, size_px, 3 * size_px, built_heading_rad(rng), rng.uniform(0.2, 3)) for _ in range(count)
    ]
    cable = strokes(size_px, paths, width_px)
    shadow = cv2.GaussianBlur(
        shifted(rng, cable, width_px * rng.uniform(0.5, 2)), (0, 0), rng.uniform(0.7, 3)
    )
    picture *= 1 - rng.uniform(0, 0.6) * shadow
    shine = shifted(rng, strokes(size_px, paths, width_px / 4), width_px / 5) * rng.uniform(0, 70)
    return cover(picture, cable, log_uniform(rng, 8, 220) + cv2.blur(shine, (3, 3)) * (width_px > 4))


def background(rng: Generator, picture: Floats) -> Floats:
    """What lies beyond the structure's edge: sky, water or trees, out of focus."""
    size_px = len(picture)
    scene = log_uniform(rng, 20, 240) * np.exp(rng.uniform(0, 0.6) * clouds(rng, picture.shape, 30))
    if rng.random() < 0.6:
        vegetation(rng, scene)
    edge = arc(rng, size_px, 5 * size_px, built_heading_rad(rng), 0.01)
    beyond = edge + (edge[-1] - edge[0])[::-1] * (1, -1) * rng.choice([-1, 1])
    side = strokes(size_px, [np.concatenate([edge, beyond[::-1]])], 0, filled=True)
    return cover(picture, side, np.asarray(cv2.GaussianBlur(scene, (0, 0), log_uniform(rng, 0.6, 4))))


def vegetation(rng: Generator, picture: Floats) -> Floats:
    """Layers of stems and leaves, with dark gaps between them."""
    size_px, leaf_px, heading_rad = len(picture), log_uniform(rng, 3, 30), rng.uniform(0, np.pi)
    hidden = np.zeros_like(picture)
    leafy, count, fan_rad = rng.random() < 0.65, int(log_uniform(rng, 2, 16)), rng.uniform(0.2, 1.5)
    angles = np.linspace(0, 2 * np.pi, 10)
    for _ in range(3):
        stems = [
            arc(rng, size_px, rng.uniform(40, 260), heading_rad + rng.normal(0, fan_rad), 1.2)
            for _ in range(count)
        ]
        layer = strokes(size_px, stems, log_uniform(rng, 0.8, 5))
        if leafy:
            stalks = rng.permutation(np.concatenate(stems))[: count * int(3 + 40 / leaf_px)]
            turns = leaf_px * rng.uniform(0.5, 1.2, len(stalks)) * np.exp(1j * rng.uniform(0, 7, len(stalks)))
            leaves = np.outer(turns, 1 + np.cos(angles) + 0.5j * np.sin(angles))
            outlines = np.stack([leaves.real, leaves.imag], axis=2) + stalks[:, None]
            layer = np.maximum(layer, strokes(size_px, list(outlines), 0, filled=True))
        picture *= 1 - rng.uniform(0.1, 0.7) * cv2.blur(shifted(rng, layer, 3), (4, 4))
        tone = log_uniform(rng, 25, 190) * np.exp(0.3 * blotches(rng, picture.shape, leaf_px * 1.5))
        hidden = np.maximum(hidden, cover(picture, layer, tone))
    return hidden


def fence(rng: Generator, picture: Floats) -> Floats:
    size_px, pitch_px = len(picture), log_uniform(rng, 9, 90)
    wires = []
    first_rad = built_heading_rad(rng)
    for heading_rad in [first_rad, first_rad + rng.uniform(1, 2)][: rng.integers(1, 3)]:
        wire = arc(rng, size_px, 4 * size_px, heading_rad, 0.1)[::3]
        across = np.array([-np.sin(heading_rad), np.cos(heading_rad)], np.float32)
        wires += [wire + across * offset for offset in np.arange(-size_px, size_px, pitch_px)]
    mesh = strokes(size_px, wires, max(0.7, pitch_px * log_uniform(rng, 0.03, 0.25)))
    return cover(picture, mesh, log_uniform(rng, 15, 230))


def fittings(rng: Generator, picture: Floats) -> Floats:
    """Plates, signs, gauges and beams: flat shapes with straight, shaded edges."""
    size_px, angle_deg = len(picture), np.degrees(built_heading_rad(rng))
    hidden = np.zeros_like(picture)
    for _ in range(rng.integers(1, 4)):
        sides_px = (log_uniform(rng, 10, 150), log_uniform(rng, 25, 400))
        corners = cv2.boxPoints((tuple(rng.uniform(0, size_px, 2)), sides_px, angle_deg))
        plate = strokes(size_px, [np.asarray(corners, np.float32)], 0, filled=True)
        picture *= 1 - rng.uniform(0, 0.85) * cv2.blur(shifted(rng, plate, log_uniform(rng, 1, 9)), (2, 2))
        tone = rng.uniform(10, 250) * (1 + 0.04 * clouds(rng, picture.shape, 30))
        hidden = np.maximum(hidden, cover(picture, plate, tone))
    return hidden
