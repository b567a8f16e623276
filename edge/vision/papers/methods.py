"""The parts of each method that are code. Its backbone, reduction and classifier are in the model folder."""

from collections.abc import Callable
from dataclasses import dataclass

from edge.records.arrays import Floats, Grey, Mask
from edge.vision.papers.curvelet import curvelet_features
from edge.vision.papers.preparation import edges_of_interest, median_filtered, unchanged
from edge.vision.papers.segmentation import isolate_by_clusters, isolate_by_threshold


@dataclass(frozen=True)
class Parts:
    prepare: Callable[[Grey], Grey]
    isolate: Callable[[Grey], Mask]
    extras: tuple[Callable[[Grey], Floats], ...] = ()  # features that follow the backbone's


METHODS = {
    "resnet50-curvelet": Parts(median_filtered, isolate_by_threshold, (curvelet_features,)),
    "sobel-svm": Parts(edges_of_interest, isolate_by_clusters),
    "vgg16": Parts(unchanged, isolate_by_threshold),
}
