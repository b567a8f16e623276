"""The papers' tile classifiers, as subjects. They see nothing but the tile."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from calibration.explain.grad_cam import grad_cam_plus_plus
from calibration.explain.subject import Reading
from edge.records.arrays import Floats, Grey
from edge.vision.papers.classifier import TileClassifier


@dataclass(frozen=True)
class ClassifierSubject:
    classifier: TileClassifier
    method: str
    tile: Grey

    def read(self, tile: Grey) -> Reading:
        features, decision = self.classifier.extractor.features([tile]), self.classifier.decision
        return Reading(float(decision.chances(features)[0]), float(decision.margins(features)[0, 0]))

    def grad_cam(self) -> Floats:
        """The evidence is linear in each map's mean, so its gradient is known exactly."""
        (maps,) = self.classifier.extractor.maps([self.tile])
        gradients = self.classifier.decision.weights[: len(maps), :1, None] / maps[0].size
        heat = grad_cam_plus_plus(maps, np.broadcast_to(gradients, maps.shape))
        # Pooling centres a feature on its square. A ResNet's padded strides centre it on the corner.
        first = 0.5 if self.method == "vgg16" else 0
        y, x = (np.indices(self.tile.shape) + 0.5) * len(heat) / np.reshape(
            self.tile.shape, (2, 1, 1)
        ) - first
        return np.asarray(map_coordinates(heat, (y, x), order=1, mode="nearest"))
