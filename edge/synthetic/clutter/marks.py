"""Joints, stains, wear and paint: what lies in or on the surface."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from edge.records.arrays import Floats
from edge.synthetic.clutter.brushes import arc, built_heading_rad, cover, shifted, strokes
from edge.synthetic.cracks import grow_crack
from edge.synthetic.noise import blotches, clouds, log_uniform


def formwork_lines(rng: Generator, picture: Floats) -> None:
    """Straight seams, ragged and broken, often with a fin that catches the light."""
    size_px, heading_rad = len(picture), built_heading_rad(rng)
    for _ in range(rng.integers(1, 4)):
        width_px = log_uniform(rng, 0.7, 7)
        path = arc(rng, size_px, size_px * rng.uniform(0.7, 5), heading_rad + rng.normal(0, 0.008), 0.01)
        seam = strokes(size_px, [path], width_px + 1)
        raggedness = rng.uniform(0, 0.35) * blotches(rng, picture.shape, rng.uniform(2, 7))
        seam = np.clip(
            (cv2.GaussianBlur(seam, (0, 0), 0.5 + width_px / 5) * (1 + raggedness) - 0.3) * 2, 0, 1
        )
        seam *= np.clip(0.8 + rng.uniform(0, 0.7) * blotches(rng, picture.shape, rng.uniform(8, 60)), 0, 1)
        if rng.random() < 0.5:
            picture *= 1 + rng.uniform(0, 0.3) * shifted(rng, seam, width_px + 1)
        if rng.random() < 0.3:
            picture *= 1 - rng.uniform(0, 0.4) * cv2.blur(shifted(rng, seam, 3), (9, 9))
        picture *= 1 - log_uniform(rng, 0.1, 0.9) * seam
        heading_rad += np.pi / 2 * (rng.random() < 0.2)


def joint(rng: Generator, picture: Floats) -> Floats:
    size_px, width_px = len(picture), log_uniform(rng, 4, 60)
    groove = strokes(size_px, [arc(rng, size_px, 4 * size_px, built_heading_rad(rng), 0.01)], width_px)
    chips = 1 + rng.uniform(0, 0.25) * clouds(rng, picture.shape, 12)
    groove = np.clip((cv2.blur(groove, (5, 5)) * chips - 0.3) * 4, 0, 1)
    picture *= 1 + rng.uniform(-0.3, 0.3) * shifted(rng, groove, width_px / 2)
    picture *= 1 - rng.uniform(0.2, 0.9) * groove
    return np.asarray(groove, np.float32)


def chipped_joint(rng: Generator, picture: Floats) -> Floats:
    """A straight joint or ledge whose arris has broken away here and there."""
    size_px, width_px = len(picture), log_uniform(rng, 2, 22)
    line = arc(rng, size_px, 4 * size_px, built_heading_rad(rng), 0.01)
    groove = strokes(size_px, [line], width_px)
    reach_px = int(width_px + rng.uniform(5, 30))
    beside = cv2.blur(shifted(rng, strokes(size_px, [line], reach_px), reach_px / 3), (reach_px, reach_px))
    broken = beside * (rng.uniform(0.2, 0.7) + 0.5 * clouds(rng, picture.shape, rng.uniform(12, 50)))
    chips = np.clip((broken - 0.5) * 12, 0, 1)
    picture *= 1 - rng.uniform(0.1, 0.6) * chips - rng.uniform(0, 0.3) * (chips - shifted(rng, chips, 2))
    picture *= 1 - rng.uniform(0.3, 0.9) * cv2.blur(groove, (2, 2))
    return np.asarray(np.maximum(groove, chips))


def dark_patch(rng: Generator, picture: Floats) -> Floats:
    """Tar, a drain or a recess: as dark as an open crack, but a blob or an even band."""
    size_px, width_px = len(picture), log_uniform(rng, 6, 60)
    path = arc(rng, size_px, width_px * log_uniform(rng, 0.5, 8), built_heading_rad(rng), rng.uniform(0, 0.5))
    patch = cv2.blur(strokes(size_px, [path], width_px), (int(width_px / 3) + 1,) * 2)
    patch = np.clip((patch * (1 + rng.uniform(0, 0.4) * clouds(rng, picture.shape, 10)) - 0.5) * 8, 0, 1)
    picture *= 1 - rng.uniform(0.35, 0.92) * patch
    return np.asarray(patch, np.float32)


def recess(rng: Generator, picture: Floats) -> Floats:
    """The black gap at a bearing, a frame or a pipe: at least one of its sides was built straight."""
    size_px, width_px = len(picture), log_uniform(rng, 8, 70)
    line = arc(rng, size_px, size_px * rng.uniform(0.5, 4), built_heading_rad(rng), 0.01)
    heading = (line[-1] - line[0]) / np.linalg.norm(line[-1] - line[0])
    aside = np.array([-heading[1], heading[0]], np.float32) * width_px / 2
    slot, rim = (strokes(size_px, [line + each], width_px) for each in (0, aside))
    crumbs = rng.uniform(0.1, 0.4) * rim * clouds(rng, picture.shape, width_px * rng.uniform(0.3, 1.5))
    gap = slot * np.clip((0.8 - 0.4 * cv2.blur(rim, (int(width_px / 2),) * 2) + crumbs - 0.5) * 12, 0, 1)
    picture *= 1 + rng.uniform(-0.3, 0.4) * strokes(size_px, [line - 2 * aside], width_px)
    picture *= 1 - rng.uniform(0.7, 0.97) * gap
    return np.asarray(gap, np.float32)


def scribbles(rng: Generator, picture: Floats) -> None:
    """Crayon, marker and spray paint: even strokes that bend smoothly."""
    size_px, width_px = len(picture), log_uniform(rng, 1.2, 16)
    paths = [
        arc(rng, size_px, rng.uniform(30, 300), rng.uniform(0, np.pi), log_uniform(rng, 0.5, 9))
        for _ in range(rng.integers(1, 5))
    ]
    ink = cv2.GaussianBlur(
        strokes(size_px, paths, width_px), (0, 0), log_uniform(rng, 0.4, 0.6 + width_px / 3)
    )
    ink *= np.clip(1 + rng.uniform(0.1, 0.6) * blotches(rng, picture.shape, rng.uniform(1.2, 3)), 0, 1)
    picture *= 1 + rng.uniform(-0.85, 0.25) * ink


def lettering(rng: Generator, picture: Floats) -> None:
    size_px, scale = len(picture), log_uniform(rng, 0.4, 4)
    canvas = np.zeros(picture.shape, np.uint8)
    for _ in range(rng.integers(1, 4)):
        text = "".join(
            rng.choice(list(string.ascii_letters + string.digits * 3 + "/.:-"), rng.integers(1, 9))
        )
        corner = (int(rng.integers(-30, size_px - 30)), int(rng.integers(20, size_px)))
        thickness = max(1, round(scale * rng.uniform(0.7, 3)))
        cv2.putText(canvas, text, corner, int(rng.integers(8)), scale, (255,), thickness, cv2.LINE_AA)
    turn = cv2.getRotationMatrix2D((size_px / 2, size_px / 2), np.degrees(built_heading_rad(rng)), 1)
    ink = cv2.warpAffine(canvas, turn, picture.shape[::-1]).astype(np.float32) / 255
    cover(picture, ink * rng.uniform(0.4, 1), rng.choice([15, 40, 70, 245]))


def bugholes(rng: Generator, picture: Floats) -> None:
    size_px = log_uniform(rng, 3, 26)
    field = clouds(rng, picture.shape, size_px, rng.uniform(1, 1.8))
    holes = np.clip((field - rng.uniform(1.6, 2.5)) * size_px, 0, 1)
    picture *= 1 + rng.uniform(0, 0.3) * shifted(rng, holes, 2)
    picture *= 1 - rng.uniform(0.15, 0.9) * holes


def stains(rng: Generator, picture: Floats) -> None:
    """Damp patches, lichen and run-off streaks."""
    stretch = rng.choice([1, 1, 2, 6, 20])
    field = clouds(rng, picture.shape, log_uniform(rng, 8, 90) / stretch**0.5, stretch)
    patches = np.clip((field - rng.uniform(0, 1.5)) * log_uniform(rng, 0.7, 14), 0, 1)
    picture *= 1 + rng.uniform(-0.65, 0.3) * (patches.T if rng.random() < 0.3 else patches)


def spall(rng: Generator, picture: Floats) -> None:
    """A ragged step where paint or concrete has come away, or the edge of a shadow."""
    size_px, heading_rad = len(picture), rng.uniform(0, 2 * np.pi)
    ahead = np.array([np.cos(heading_rad), np.sin(heading_rad)], np.float32)
    start_px = (rng.uniform(0, size_px, 2) - ahead * size_px * 1.5).astype(np.float32)
    edge = grow_crack(rng, start_px, heading_rad, 3 * size_px, 3, rng.choice([0, 0.1, 0.2])).path_px
    beyond = edge[[-1, 0]] + np.array([-ahead[1], ahead[0]], np.float32) * 3 * size_px
    side = strokes(size_px, [np.concatenate([edge, beyond])], 0, filled=True)
    cv2.GaussianBlur(side, (0, 0), log_uniform(rng, 0.4, 3), side)
    relief = blotches(rng, picture.shape, rng.uniform(2, 8)) * rng.uniform(0, 0.15)
    picture *= 1 + side * (rng.uniform(-0.75, 0.3) + relief * (rng.random() < 0.5))
    if rng.random() < 0.4:
        picture *= 1 - rng.uniform(0, 0.8) * side * (1 - cv2.blur(side, (13, 13)))


def scratches(rng: Generator, picture: Floats) -> None:
    """Board grain, brush marks and scuffs: fine lines that run together."""
    size_px, heading_rad, fan_rad = len(picture), built_heading_rad(rng), log_uniform(rng, 0.01, 0.5)
    for sign in -1, 0.7:
        paths = [
            arc(rng, size_px, rng.uniform(15, 250), heading_rad + rng.normal(0, fan_rad), 0.15)
            for _ in range(rng.integers(1, 14))
        ]
        wear = np.clip(0.7 + 0.5 * blotches(rng, picture.shape, 9), 0, 1)
        picture *= 1 + sign * log_uniform(rng, 0.05, 0.4) * wear * strokes(
            size_px, paths, rng.uniform(0.5, 2.5)
        )


def gouges(rng: Generator, picture: Floats) -> None:
    """Drag marks, trowel sweeps and fibres: lone, smooth lines with a chattering bed."""
    size_px = len(picture)
    for _ in range(rng.integers(1, 4)):
        width_px = log_uniform(rng, 0.8, 8)
        length_px, bend_rad = log_uniform(rng, 20, 450), log_uniform(rng, 0.05, 1.5)
        mark = strokes(size_px, [arc(rng, size_px, length_px, rng.uniform(0, np.pi), bend_rad)], width_px)
        bed = blotches(rng, picture.shape, rng.uniform(2, 6)) + blotches(rng, picture.shape, 35)
        cv2.blur(mark, (2, 2), mark)
        mark *= np.clip(0.8 + rng.uniform(0.1, 0.6) * bed, 0, 1.5)
        depth = log_uniform(rng, 0.06, 0.5) * rng.choice([1, 1, -0.7])
        picture *= 1 - depth * (
            mark - rng.uniform(0, 0.8) * (rng.random() < 0.5) * shifted(rng, mark, width_px)
        )


def drag_marks(rng: Generator, picture: Floats) -> None:
    """Of something pushed about in jerks: smooth, faint strokes that follow on, overlap and cross."""
    size_px, heading_rad = len(picture), rng.uniform(0, 2 * np.pi)
    place_px, width_px, paths = rng.uniform(0, size_px, 2), rng.uniform(0.8, 2.8), []
    for _ in range(rng.integers(2, 6)):
        path = arc(rng, size_px, rng.uniform(25, 110), heading_rad, log_uniform(rng, 0.1, 0.9))
        paths.append((path - path[rng.integers(12)] + place_px).astype(np.float32))
        place_px, heading_rad = paths[-1][-1] + rng.normal(0, 2, 2), heading_rad + rng.normal(0, 0.5)
    bed = np.clip(0.85 + 0.25 * clouds(rng, picture.shape, rng.uniform(5, 25)), 0, 1.3)
    picture *= 1 - log_uniform(rng, 0.12, 0.45) * bed * cv2.blur(strokes(size_px, paths, width_px), (2, 2))


def scabs(rng: Generator, picture: Floats) -> None:
    """A shallow spall or a splash of mortar: a rough island, lit along one shore and shaded along another."""
    size_px, width_px = len(picture), log_uniform(rng, 10, 70)
    path = arc(rng, size_px, width_px * rng.uniform(0.5, 7), rng.uniform(0, np.pi), 0.5)
    body = cv2.blur(strokes(size_px, [path], width_px), (int(width_px),) * 2)
    island = np.clip((body * (1 + 0.35 * clouds(rng, picture.shape, width_px / 2)) - 0.4) * 15, 0, 1)
    relief = island * (1 + rng.uniform(0.05, 0.3) * clouds(rng, picture.shape, rng.uniform(4, 10)))
    slope = np.clip(relief - shifted(rng, relief, rng.uniform(1, 3.5)), -rng.uniform(0.1, 0.8), 1)
    picture *= (1 + rng.uniform(-0.2, 0.25) * island) * (1 - log_uniform(rng, 0.15, 0.65) * slope)


def board_grain(rng: Generator, picture: Floats) -> None:
    """The imprint of timber shuttering: contours that flow along the board."""
    flow = blotches(rng, picture.shape, rng.uniform(25, 70), rng.uniform(3, 9))
    rings = flow * rng.uniform(0.3, 2) + np.arange(len(picture), dtype=np.float32) / rng.uniform(6, 40)
    grain = np.abs(np.sin(np.pi * rings)) ** 12 * np.clip(0.5 + 0.6 * clouds(rng, picture.shape, 30, 3), 0, 1)
    picture *= 1 + rng.uniform(-0.3, 0.15) * (grain.T if rng.random() < 0.5 else grain)


def rims(rng: Generator, picture: Floats) -> None:
    """Tie holes, plugs and half-bared stones: round, and shaded along one side."""
    size_px, angles = len(picture), np.linspace(0, 2 * np.pi, 24)
    outlines = []
    for _ in range(rng.integers(1, 5)):
        radii_px = log_uniform(rng, 6, 45) * (1 + rng.uniform(0, 0.1) * rng.standard_normal(len(angles)))
        circle = np.stack([np.cos(angles), np.sin(angles) * rng.uniform(0.6, 1)], axis=1)
        outlines.append(circle * radii_px[:, None] + rng.uniform(0, size_px, 2))
    plugs = strokes(size_px, outlines, 0, filled=True)
    rim = plugs - shifted(rng, plugs, log_uniform(rng, 1, 5))
    picture *= 1 + rng.uniform(-0.3, 0.15) * plugs - rng.uniform(0.15, 0.65) * np.maximum(rim, -0.4)
