"""From tiles to the chance that each is cracked. Training runs this same code."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from edge.errors import UsageError
from edge.records.arrays import Floats, Grey
from edge.vision.head import Head
from edge.vision.model_folder import MANIFEST, Model
from edge.vision.papers.methods import METHODS, Parts
from edge.vision.papers.preparation import at_tile_size
from edge.vision.runtime import CPU, open_session

BACKBONE, PROJECTION, TREES = "backbone.onnx", "projection.npy", "trees.ubj"

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(1, 3, 1, 1)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32).reshape(1, 3, 1, 1)


def backbone_input(prepared: Grey) -> dict[str, Floats]:
    """The grey tile in all three channels, scaled as the backbones were taught."""
    return {"tiles": (prepared / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_SPREAD}


class Extractor:
    """Preparation, backbone and extra features. Thread-safe."""

    def __init__(self, parts: Parts, backbone: bytes, provider: str = CPU) -> None:
        self._parts = parts
        self._session = open_session(backbone, provider)

    def maps(self, tiles: Iterable[Grey]) -> Floats:
        """The backbone's last feature maps: tiles × channels × rows × columns."""
        return np.array([self._maps(self._prepare(tile)) for tile in tiles])

    def features(self, tiles: Iterable[Grey]) -> Floats:
        """A row for each tile: the mean of each map, then the extras."""
        rows = [
            np.concatenate(
                [self._maps(tile).mean(axis=(1, 2)), *(extra(tile) for extra in self._parts.extras)]
            )
            for tile in map(self._prepare, tiles)
        ]
        return np.array(rows, np.float32)

    def _prepare(self, tile: Grey) -> Grey:
        return self._parts.prepare(at_tile_size(tile))

    def _maps(self, prepared: Grey) -> Floats:
        return np.asarray(self._session.run(None, backbone_input(prepared))[0][0])


@dataclass(frozen=True)
class Decision:
    """A linear step (LDA, PCA, an SVM or a dense layer), then boosted trees or else a sigmoid."""

    projection: Floats  # (features + 1) × margins; the last row is the offset
    trees: bytes | None = None

    @property
    def weights(self) -> Floats:
        return self.projection[:-1]

    def margins(self, features: Floats) -> Floats:
        return np.asarray(features @ self.weights + self.projection[-1])

    def chances(self, features: Floats) -> Floats:
        margins = self.margins(features)
        return self._head.confidences(margins) if self._head else np.asarray(expit(margins[:, 0]))

    def files(self) -> dict[str, bytes]:
        saved = io.BytesIO()
        np.save(saved, self.projection)
        return {PROJECTION: saved.getvalue()} | ({TREES: self.trees} if self.trees else {})

    @cached_property
    def _head(self) -> Head | None:
        return Head(self.trees) if self.trees else None


class TileClassifier:
    def __init__(self, model: Model, provider: str = CPU) -> None:
        method, files = model.manifest.method, model.files
        if missing := [name for name in (BACKBONE, PROJECTION) if name not in files]:
            raise UsageError(f"the model's {MANIFEST} says {method}, but lists no {missing[0]}")
        self.extractor = Extractor(METHODS[method], files[BACKBONE], provider)
        self.decision = Decision(np.load(io.BytesIO(files[PROJECTION])), files.get(TREES))

    def scores(self, tiles: Iterable[Grey]) -> Floats:
        return self.decision.chances(self.extractor.features(tiles))
