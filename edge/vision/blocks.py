"""Rectangles of a picture, on the networks' grid."""

from itertools import pairwise, product

from edge.vision.contrast import PLOT_PX

MARGIN_PX = 32  # of context around a block
_LARGEST_BLOCK_PX = 1408

Block = tuple[slice, ...]  # rows and columns, in pixels


def blocks_of(shape: tuple[int, ...]) -> list[Block]:
    """Even blocks that cover the picture, whatever the number of cores, so every computer gets one result."""
    return list(product(*map(_spans, shape)))


def with_margin(block: Block) -> tuple[Block, Block]:
    """The block with its surroundings, and its own place within them."""
    around = tuple(slice(max(span.start - MARGIN_PX, 0), span.stop + MARGIN_PX) for span in block)
    pairs = zip(block, around, strict=True)
    return around, tuple(slice(span.start - wider.start, span.stop - wider.start) for span, wider in pairs)


def in_steps(block: Block, step_px: int) -> Block:
    return tuple(slice(span.start // step_px, span.stop // step_px) for span in block)


def _spans(side_px: int) -> list[slice]:
    count, plots = -(-side_px // _LARGEST_BLOCK_PX), -(-side_px // PLOT_PX)
    return [slice(*ends) for ends in pairwise(plots * i // count * PLOT_PX for i in range(count + 1))]
