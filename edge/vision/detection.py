"""What any detector hands to the shared stages: gate, tracing and width."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Grey, Indices, Mask
from edge.records.crack import Path
from edge.records.tiles import TILE_PX, grid_shape
from edge.vision.contrast import CELL_PX, cell_grid_shape, to_cells


@dataclass(frozen=True)
class Detection:
    """The cells that hold crack pixels, as lists, since they are a tiny part of a frame."""

    rows: Indices
    columns: Indices
    near: NDArray[np.bool_]  # cells × 16: the pixels in a crack, beside it, or along a faint stretch of it
    sure: NDArray[np.bool_]  # cells × 16: those in it
    owners: Indices  # the crack that each cell belongs to
    confidences: Floats  # of each crack
    shape: tuple[int, ...]

    @classmethod
    def of_labels(cls, labels: NDArray[np.int32], confidences: Floats) -> "Detection":
        """From a picture that holds on each crack its number, counted from 1."""
        whole = np.pad(labels, [(0, -side_px % CELL_PX) for side_px in labels.shape])
        numbers = cv2.dilate(whole.astype(np.float32), np.ones((CELL_PX, CELL_PX)), anchor=(0, 0))
        numbers = numbers[::CELL_PX, ::CELL_PX].astype(np.intp)
        rows, columns = np.nonzero(numbers)
        inside = to_cells((whole > 0).view(np.uint8))[rows, columns].view(bool)
        return cls(rows, columns, inside, inside, numbers[rows, columns] - 1, confidences, labels.shape)

    def mask(self, centre_lines_px: Sequence[Path] = ()) -> Mask:
        """The sure pixels, and the centre lines, which carry the mask along a faint hairline."""
        rows, columns = cell_grid_shape(self.shape)
        words = np.zeros((rows, CELL_PX, columns), np.uint32)  # one row of a cell each
        words[self.rows, :, self.columns] = (self.sure * np.uint8(255)).view(np.uint32)
        mask = words.view(np.uint8).reshape(rows * CELL_PX, -1)
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(centre_lines_px)), float)
        points = np.rint(numbers).astype(np.int32).reshape(-1, 2)
        ends = pairwise(accumulate(map(len, centre_lines_px), initial=0))
        cv2.polylines(mask, [points[start:stop] for start, stop in ends], False, (255,))
        return np.ascontiguousarray(mask[: self.shape[0], : self.shape[1]])

    def cracked_tiles(self) -> NDArray[np.bool_]:
        cracked = np.zeros(grid_shape(*self.shape), bool)
        cracked[self.rows // (TILE_PX // CELL_PX), self.columns // (TILE_PX // CELL_PX)] = True
        return cracked


class Detector(Protocol):
    def detect(self, grey: Grey, pool: Executor, ignored: Mask | None) -> Detection:
        """Find the cracks outside the ignored pixels. Thread-safe; waits on work that it gives the pool."""
