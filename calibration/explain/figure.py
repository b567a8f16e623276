"""The picture that `edge-calibrate explain` writes."""

from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from calibration.explain.explanation import NAMES, Explanation
from edge.records.arrays import Grey

_OVERVIEW_PX = 900
_OUTLINE = "#00e5ff"


def draw_explanation(
    grey: Grey, window: tuple[slice, slice], explanation: Explanation, title: str, path: Path
) -> None:
    figure = Figure((15, 4.6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    whole, plain, *explained = figure.subplots(1, 4)
    (height_px, width_px), tile = grey.shape, grey[window]
    shrink = min(1, _OVERVIEW_PX / max(grey.shape))
    size_px = [max(1, round(side_px * shrink)) for side_px in (width_px, height_px)]
    overview = cv2.resize(grey, size_px, interpolation=cv2.INTER_AREA)
    whole.imshow(overview, "gray", vmin=0, vmax=255, extent=(0, width_px, height_px, 0))
    corner_px = window[1].start, window[0].start
    whole.add_patch(Rectangle(corner_px, tile.shape[1], len(tile), fill=False, color=_OUTLINE, linewidth=2))
    whole.set_title("Photograph")
    plain.set_title("Tile")
    plain.set_xlabel(f"crack score {explanation.score:.2f}")
    for axes in (plain, *explained):
        axes.imshow(tile, "gray", vmin=0, vmax=255)
    for axes, (key, heat) in zip(explained, explanation.heats.items(), strict=True):
        # Grad-CAM++ has no zero of its own; LIME's is a superpixel that changes nothing.
        above = np.maximum(heat.weights - max(heat.weights.min(), 0), 0)
        shares = above / (above.max() or 1)
        axes.imshow(shares, "autumn", vmin=0, vmax=1, alpha=0.6 * shares.astype(float))
        axes.contour(heat.region, [0.5], colors=_OUTLINE, linewidths=1)
        axes.set_title(NAMES[key])
        axes.set_xlabel(
            f"with the outlined region hidden {heat.score_hidden:.2f}\n"
            f"with random regions hidden {heat.score_random_hidden:.2f}"
        )
    for axes in figure.axes:
        axes.set(xticks=[], yticks=[])
    figure.savefig(path, dpi=100, bbox_inches="tight")
