"""The default model as a subject. It sees the tile with its surroundings."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
from scipy.special import expit

from calibration.explain.grad_cam import grad_cam_plus_plus
from calibration.explain.subject import Reading
from edge.records.arrays import Floats, Grey
from edge.vision.contrast import CELL_PX, PLOT_PX, local_contrast, to_cells
from edge.vision.detector import NetworkDetector
from edge.vision.model_folder import Model
from edge.vision.network import SQUARE_PX, Network
from edge.vision.response import LOGIT_STEP, LOGIT_ZERO
from edge.vision.runtime import CPU

_SURROUNDINGS_PX = 128
_SPILL_PX = 16


class NetworkSubject:
    def __init__(self, model: Model, grey: Grey, window: tuple[slice, slice]) -> None:
        # The crop starts on the network's own grid, so that it sees the tile as it does in the whole frame.
        around = tuple(
            slice(max(span.start - _SURROUNDINGS_PX, 0) // PLOT_PX * PLOT_PX, span.stop + _SURROUNDINGS_PX)
            for span in window
        )
        inside = np.zeros(grey.shape, bool)
        inside[window] = True
        self.tile, self._crop, self._inside = grey[window], grey[around], inside[around]
        self._near_outside = cv2.distanceTransform(self._inside.astype(np.uint8), cv2.DIST_C, 3) <= _SPILL_PX
        every_candidate = replace(model, manifest=model.manifest.model_copy(update={"threshold": 0}))
        self._detector = NetworkDetector(every_candidate, CPU)
        self._network = Network(model.files)
        self._pool = ThreadPoolExecutor()

    def read(self, tile: Grey) -> Reading:
        """The evidence is the tile's cracked squares, each counted at its crack's confidence."""
        crop = self._crop.copy()
        crop[self._inside] = tile.ravel()
        found = self._detector.detect(crop, self._pool, None)
        # A crack in the next tile spills a little way into this one, even where this one is painted over.
        painted = cv2.dilate(cv2.absdiff(crop, self._crop), np.ones((3, 3), np.uint8)) > 0
        counted = np.pad(
            self._inside & ~(painted & self._near_outside), [(0, -side % CELL_PX) for side in crop.shape]
        )
        own = (to_cells(counted.view(np.uint8))[found.rows, found.columns] & found.near).any(axis=1)
        squares = np.zeros(np.array(crop.shape) // SQUARE_PX + 1, np.float32)
        places = (each[own] * CELL_PX // SQUARE_PX for each in (found.rows, found.columns))
        np.maximum.at(squares, tuple(places), found.confidences[found.owners[own]])
        return Reading(float(squares.max()), float(squares.sum()))

    def grad_cam(self) -> Floats:
        """On the trunk's features, for the number of the tile's squares that it expects to be cracked."""
        height_px, width_px = self._crop.shape
        fringe = (0, -height_px % PLOT_PX), (0, -width_px % PLOT_PX)
        contrast = np.pad(local_contrast(self._crop), fringe, "symmetric")
        codes, features = self._network.squares(to_cells(contrast))
        logits, maps = (
            (codes - float(LOGIT_ZERO)) * LOGIT_STEP,
            features.transpose(2, 0, 1).astype(np.float32),
        )
        shares = cv2.resize(
            np.pad(self._inside, fringe).astype(np.float32), codes.shape[::-1], interpolation=cv2.INTER_AREA
        )
        gradients = _slopes(maps, logits, codes)[:, None, None] * shares * expit(logits) * expit(-logits)
        heat = cv2.resize(grad_cam_plus_plus(maps, gradients), contrast.shape[::-1])
        return np.asarray(heat[:height_px, :width_px][self._inside].reshape(self.tile.shape))


def _slopes(maps: Floats, logits: Floats, codes: Grey) -> Floats:
    """A square's logit is linear in its features, so least squares reads the gradient off the network."""
    unclipped = (codes > 0) & (codes < 255)
    inputs = np.column_stack([*maps[:, unclipped], np.ones(unclipped.sum())])
    return np.asarray(np.linalg.lstsq(inputs, logits[unclipped], rcond=1e-3)[0][:-1])
