"""How each method is trained: which backbone, which features, and what learns from them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

import numpy as np
from rich.progress import Progress

from calibration.papers import learners
from calibration.papers.backbones import RESNET50_FEATURES, VGG16_FROZEN, resnet50, vgg16
from calibration.papers.graph import Graph
from calibration.papers.tiles import Cases
from calibration.papers.weights import Weights
from edge.records.arrays import Floats, Grey, Indices
from edge.vision.model_folder import Method, Model
from edge.vision.papers.classifier import BACKBONE, Decision, Extractor, backbone_input
from edge.vision.papers.methods import METHODS

if TYPE_CHECKING:
    from calibration.papers.fine_tuning import TunedVgg16

THRESHOLD = 0.5
RANGE_TILES_OF_A_CLASS = 6


class Fitted(Protocol):
    def chances(self, features: Floats, /) -> Floats: ...


Step = tuple[slice, Callable[[Cases], Fitted]]  # the features that it takes, and what learns from them
_ALL = slice(None)


class Recipe(ABC):
    """Making one quantises the frozen layers. Nothing else is learnt until a step or `train` is called."""

    method: Method
    views: tuple[Callable[[Grey], Grey], ...] = (np.asarray,)  # of each tile; the first is the tile itself

    def __init__(self, tiles: Cases, weights: Weights, epochs: int, seed: int, progress: Progress) -> None:
        self._tiles, self._weights, self._progress = tiles, weights, progress
        self._epochs, self._seed = epochs, seed
        rng = np.random.default_rng(seed)
        classes = (np.flatnonzero(tiles.cracked == truth) for truth in (True, False))
        self.range_tiles: Indices = np.concatenate(
            [rng.choice(each, RANGE_TILES_OF_A_CLASS, replace=False) for each in classes]
        )
        self._frozen = self._quantise(self._frozen_graph())
        self._extractor = Extractor(METHODS[self.method], self._frozen)

    def features(self) -> Cases:
        """Of every tile in its first view, then of every tile in its second, and so on."""
        tiles, count = self._tiles, len(self.views) * len(self._tiles.values)
        viewed = (np.ascontiguousarray(view(tile)) for view in self.views for tile in tiles.values)
        first = self._describe(tiles.values[0])
        rows = map(self._describe, self._progress.track(viewed, count, description="Features"))
        values = np.fromiter(rows, (first.dtype, first.shape), count)
        return replace(tiles[np.arange(count) % len(tiles.values)], values=values)

    def train(self, origin: str) -> Model:
        backbone, decision = self._fit(self.features())
        return Model.of(self.method, {BACKBONE: backbone} | decision.files(), THRESHOLD, origin)

    @abstractmethod
    def steps(self) -> dict[str, Step]:
        """The rows of the paper's table. The last is the method itself."""

    @abstractmethod
    def _fit(self, cases: Cases) -> tuple[bytes, Decision]: ...

    def _frozen_graph(self) -> Graph:
        return resnet50(self._weights)

    def _describe(self, tile: Grey) -> Floats:
        return np.asarray(self._extractor.features([tile])[0])

    def _quantise(self, graph: Graph) -> bytes:
        prepared = map(METHODS[self.method].prepare, self._tiles.values[self.range_tiles])
        with self._busy("Quantising"):
            return graph.as_int8(list(map(backbone_input, prepared)))

    @contextmanager
    def _busy(self, description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
        task = self._progress.add_task(description, total=total)
        yield partial(self._progress.advance, task)
        self._progress.remove_task(task)


class ResnetCurvelet(Recipe):
    method = "resnet50-curvelet"

    def steps(self) -> dict[str, Step]:
        return {
            "ResNet-50": (slice(RESNET50_FEATURES), learners.Trees),
            "Curvelet": (slice(RESNET50_FEATURES, None), learners.Trees),
            "Fused": (_ALL, learners.Trees),
            "Fused + PCA": (_ALL, learners.pca_trees),
            "Fused + LDA": (_ALL, learners.lda_trees),
        }

    def _fit(self, cases: Cases) -> tuple[bytes, Decision]:
        with self._busy("LDA and XGBoost"):
            return self._frozen, learners.lda_trees(cases)


class SobelSvm(Recipe):
    method = "sobel-svm"
    views = (np.asarray, np.fliplr, np.rot90)

    def steps(self) -> dict[str, Step]:
        return {"Sobel + region + SVM": (_ALL, learners.linear_svm)}

    def _fit(self, cases: Cases) -> tuple[bytes, Decision]:
        with self._busy("SVM"):
            return self._frozen, learners.linear_svm(cases)


class Vgg16(Recipe):
    method = "vgg16"

    def steps(self) -> dict[str, Step]:
        return {"VGG16": (_ALL, self._tune)}

    def _fit(self, cases: Cases) -> tuple[bytes, Decision]:
        tuned = self._tune(cases)
        return self._quantise(vgg16(tuned.weights)), tuned.decision()

    def _frozen_graph(self) -> Graph:
        return vgg16(self._weights, VGG16_FROZEN)

    def _describe(self, tile: Grey) -> Floats:
        return np.asarray(self._extractor.maps([tile])[0], np.float16)  # 0.8 MB, even so

    def _tune(self, cases: Cases) -> "TunedVgg16":
        from calibration.papers.fine_tuning import TunedVgg16

        with self._busy("Fine-tuning", 1) as advance:
            return TunedVgg16(self._weights).fit(cases, self._epochs, self._seed, advance)


RECIPES: dict[str, type[Recipe]] = {each.method: each for each in (ResnetCurvelet, SobelSvm, Vgg16)}
