"""Frames of any size, pieced together from labelled photographs."""

from pathlib import Path

import cv2
import numpy as np

from calibration.datasets import list_examples
from edge.pictures import decode_colour

RIG_FRAME_PX = (5472, 3648)


def photographs(folder: Path, least_side_px: int) -> dict[bool, list]:
    """In colour, by whether they are cracked."""
    found = {True: [], False: []}
    for example in list_examples([folder]):
        grey, mask = example.read()
        if min(grey.shape) >= least_side_px:
            colour = decode_colour(example.path.read_bytes(), str(example.path))
            found[mask is None or bool(mask.any())].append(colour)
    return found


def write_mosaics(folder: Path, pictures, piece_px, cracked_share, count, size_px=RIG_FRAME_PX) -> Path:
    rng = np.random.default_rng(0)
    folder.mkdir()
    for number in range(count):
        frame = np.empty((*size_px[::-1], 3), np.uint8)
        for top in range(0, size_px[1], piece_px):
            for left in range(0, size_px[0], piece_px):
                choices = pictures[rng.random() < cracked_share]
                source = choices[rng.integers(len(choices))]
                row, column = (rng.integers(side - piece_px + 1) for side in source.shape[:2])
                piece = frame[top : top + piece_px, left : left + piece_px]
                piece[:] = source[row : row + piece.shape[0], column : column + piece.shape[1]]
        cv2.imwrite(str(folder / f"{number:05}.jpg"), frame, [cv2.IMWRITE_JPEG_QUALITY, 92])
    return folder
