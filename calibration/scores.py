"""Scores of findings against labels. Counts add up over a set before any ratio is taken."""

import math
from collections import Counter
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Mask
from edge.records.findings import Findings
from edge.records.tiles import tile_sums
from edge.vision.thinning import skeleton

CRACKED_TILE_SKELETON_PX = 40
CLEAN_TILE_MARGIN_PX = 8
CENTRE_LINE_TOLERANCE_PX = 4
FRAME_PIXELS = 20e6
TRUE_SHARE = 0.4  # of a found crack must lie near a labelled one for it to be true

Counts = Counter[str]


def tile_truth(label: Mask) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The cracked tiles and the clean tiles. A tile that a crack only grazes is neither."""
    cracked = tile_sums(skeleton(label)) >= CRACKED_TILE_SKELETON_PX
    return cracked, tile_sums(near_label(label, CLEAN_TILE_MARGIN_PX)) == 0


def confusion(level: str, truth: NDArray[np.bool_], found: NDArray[np.bool_]) -> Counts:
    cells = {"tp": truth & found, "fp": ~truth & found, "fn": truth & ~found, "tn": ~truth & ~found}
    return Counter({f"{level}_{name}": int(np.count_nonzero(cell)) for name, cell in cells.items()})


def count(findings: Findings, label: Mask | None, has_mask: bool, alerted: bool) -> Counts:
    """The counts of one picture. Without a label, it has a crack somewhere."""
    tiles = findings.tiles
    counts = confusion("picture", np.array([label is None or label.any()]), np.array([tiles.cracked.any()]))
    counts.update(tiles=tiles.cracked.size, unjudged=sum(tiles.unjudged.values()))
    if label is None:
        return counts
    if not label.any():
        counts.update(clean_px=label.size, false_cracks=len(findings.cracks), false_alerts=int(alerted))
        counts.update(clean_tiles=tiles.cracked.size, clean_flagged=int(tiles.cracked.sum()))
    if has_mask:
        cracked, clean = tile_truth(label)
        counts += confusion("tile", cracked[cracked | clean], tiles.cracked[cracked | clean])
        counts += confusion("pixel", label > 0, findings.mask > 0)
        true_line, found_line = skeleton(label), skeleton(findings.mask)
        met = near_label(found_line)[true_line > 0]
        strayed = ~near_label(true_line)[found_line > 0]
        counts.update(line_tp=int(met.sum()), line_fn=int((~met).sum()), line_fp=int(strayed.sum()))
    return counts


def rates(counts: Counts, level: str) -> dict[str, float | None]:
    """None where one is undefined, as precision is when nothing was flagged."""
    tp, fp, fn, tn = _cells(counts, level)
    return {
        "accuracy": _ratio(tp + tn, tp + fp + fn + tn),
        "precision": _ratio(tp, tp + fp),
        "recall": _ratio(tp, tp + fn),
        "specificity": _ratio(tn, tn + fp),
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
        "mcc": mcc(counts, level),
    }


def scores(counts: Counts) -> dict[str, float | None]:
    """None where the labels cannot give a score."""
    picture, tile, pixel = (rates(counts, level) for level in ("picture", "tile", "pixel"))
    clean_frames = counts["clean_px"] / FRAME_PIXELS
    return {
        "pictures": sum(_cells(counts, "picture")),
        "accuracy": picture["accuracy"],
        "cracked_pictures_flagged": picture["recall"],
        "f1": pixel["f1"],
        "cl_iou": _ratio(counts["line_tp"], sum(_cells(counts, "line"))),
        "tile_mcc": tile["mcc"],
        "tile_recall": tile["recall"],
        "tiles_unjudged": _ratio(counts["unjudged"], counts["tiles"]),
        "clean_tiles_flagged": _ratio(counts["clean_flagged"], counts["clean_tiles"]),
        "false_cracks_per_20mp": _ratio(counts["false_cracks"], clean_frames),
        "false_alerts_per_20mp": _ratio(counts["false_alerts"], clean_frames),
    }


def mcc(counts: Counts, level: str) -> float | None:
    tp, fp, fn, tn = _cells(counts, level)
    return _ratio(tp * tn - fp * fn, math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


def _cells(counts: Counts, level: str) -> Iterable[int]:
    return (counts[f"{level}_{name}"] for name in ("tp", "fp", "fn", "tn"))


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def near_label(mask: Mask, distance_px: int = CENTRE_LINE_TOLERANCE_PX) -> NDArray[np.bool_]:
    offsets = np.arange(-distance_px, distance_px + 1)
    reach = (np.hypot(offsets, offsets[:, None]) <= distance_px).astype(np.uint8)
    return np.asarray(cv2.dilate(mask, reach) > 0)
