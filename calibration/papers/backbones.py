"""ResNet-50 and VGG16, written as graphs straight from their weights."""

import numpy as np

from calibration.papers.graph import INPUT, Graph
from calibration.papers.weights import Weights
from edge.records.arrays import Floats

POOL = None
# Each convolution's name and its channels in and out, with the poolings between them.
VGG16_LAYERS = (
    *(("features.0", 3, 64), ("features.2", 64, 64), POOL),
    *(("features.5", 64, 128), ("features.7", 128, 128), POOL),
    *(("features.10", 128, 256), ("features.12", 256, 256), ("features.14", 256, 256), POOL),
    *(("features.17", 256, 512), ("features.19", 512, 512), ("features.21", 512, 512), POOL),
    *(("features.24", 512, 512), ("features.26", 512, 512), ("features.28", 512, 512), POOL),
)

VGG16_FROZEN = len(VGG16_LAYERS) - 6  # the rig paper fine-tunes the last six
RESNET50_FEATURES = 2048

_RESNET50_STAGES = ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2))  # width, blocks, stride
_NORM_EPSILON = 1e-5


def resnet50(weights: Weights) -> Graph:
    """Up to its last maps, 2048 × 7 × 7."""
    graph = Graph()

    def normed(maps: str, name: str, norm: str, outputs: int, inputs: int, side: int, stride: int = 1) -> str:
        kinds = "weight", "bias", "running_mean", "running_var"
        gain, offset, mean, variance = (weights(f"{norm}.{kind}", (outputs,)) for kind in kinds)
        gain = gain / np.sqrt(variance + _NORM_EPSILON)
        kernel = weights(f"{name}.weight", (outputs, inputs, side, side)) * gain[:, None, None, None]
        return graph.convolve(maps, kernel, offset - mean * gain, stride)

    stem, channels = graph.add("Relu", normed(INPUT, "conv1", "bn1", 64, 3, 7, 2)), 64
    maps = graph.add("MaxPool", stem, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, (width, blocks, first_stride) in enumerate(_RESNET50_STAGES, 1):
        for block, stride in enumerate([first_stride] + [1] * (blocks - 1)):
            at = f"layer{stage}.{block}"
            inner = graph.add("Relu", normed(maps, f"{at}.conv1", f"{at}.bn1", width, channels, 1))
            inner = graph.add("Relu", normed(inner, f"{at}.conv2", f"{at}.bn2", width, width, 3, stride))
            inner = normed(inner, f"{at}.conv3", f"{at}.bn3", 4 * width, width, 1)
            if block == 0:
                maps = normed(
                    maps, f"{at}.downsample.0", f"{at}.downsample.1", 4 * width, channels, 1, stride
                )
            maps, channels = graph.add("Relu", graph.add("Add", inner, maps)), 4 * width
    return graph


def vgg16(weights: Weights, layer_count: int = len(VGG16_LAYERS)) -> Graph:
    """Its first layers; all of them end in maps of 512 × 7 × 7."""
    graph = Graph()
    for layer in VGG16_LAYERS[:layer_count]:
        if layer is POOL:
            graph.add("MaxPool", graph.output, kernel_shape=[2, 2], strides=[2, 2])
        else:
            kernel, bias = vgg16_convolution(weights, *layer).values()
            graph.add("Relu", graph.convolve(graph.output, kernel, bias))
    return graph


def vgg16_convolution(weights: Weights, name: str, inputs: int, outputs: int) -> dict[str, Floats]:
    shapes = {f"{name}.weight": (outputs, inputs, 3, 3), f"{name}.bias": (outputs,)}
    return {key: weights(key, shape) for key, shape in shapes.items()}
