"""The papers' detector: classify every tile, then isolate the crack in those that have one."""

from concurrent.futures import Executor

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from edge.records.arrays import Grey, Mask
from edge.vision.detection import Detection
from edge.vision.gate.windows import tile_windows
from edge.vision.model_folder import Model
from edge.vision.papers.classifier import TileClassifier
from edge.vision.papers.methods import METHODS

_LEAST_RANGE = 8  # grey levels


class TileDetector:
    def __init__(self, model: Model, provider: str) -> None:
        self._classifier = TileClassifier(model, provider)
        self._isolate = METHODS[model.manifest.method].isolate
        self._threshold = model.manifest.threshold

    def detect(self, grey: Grey, pool: Executor, ignored: Mask | None) -> Detection:
        hidden = np.zeros_like(grey) if ignored is None else ignored
        percents = np.zeros_like(grey)  # on each crack pixel, the score of its tile
        judged = pool.map(self._judge, tile_windows(grey), tile_windows(hidden))
        for window, found in zip(tile_windows(percents), judged, strict=True):
            if found is not None:
                np.maximum(window, found, out=window)

        # A crack that crosses tiles is one crack, as sure as the surest of them.
        parts = np.asarray(cv2.connectedComponents(percents)[1], np.int32)
        confidences, found_px = np.zeros(parts.max(), np.float32), np.nonzero(percents)
        np.maximum.at(confidences, parts[found_px] - 1, percents[found_px] / np.float32(100))
        return Detection.of_labels(parts, confidences)

    def _judge(self, tile: Grey, hidden: Mask) -> Grey | None:
        """The tile's score in percent on its crack pixels, or None if it has no crack."""
        if hidden.all():
            return None
        if hidden.any():
            tile = _mirrored_over(hidden > 0, tile)
        # A blank tile is like nothing that a classifier has learnt from, and may get any score.
        if np.ptp(cv2.blur(tile, (3, 3))) < _LEAST_RANGE:
            return None
        (score,) = self._classifier.scores([tile])
        if score < self._threshold:
            return None
        return np.asarray(((self._isolate(tile) > 0) & (hidden == 0)) * np.uint8(np.ceil(100 * score)))


def _mirrored_over(hidden: NDArray[np.bool_], tile: Grey) -> Grey:
    """The surface around the hidden pixels, in their place. A flat fill would be taken for a crack's edge."""
    nearest = distance_transform_edt(hidden, return_distances=False, return_indices=True)
    opposite = tuple(np.clip(2 * nearest - np.indices(tile.shape), 0, np.reshape(tile.shape, (2, 1, 1)) - 1))
    return np.asarray(np.where(hidden[opposite], tile[tuple(nearest)], tile[opposite]))
