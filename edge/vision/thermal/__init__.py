"""What a frame's temperatures add to the findings in its photograph."""

from dataclasses import replace

import cv2
import numpy as np

from edge.records.arrays import Floats, Mask
from edge.records.findings import Findings
from edge.records.frame import Frame
from edge.records.thermal import ThermalFindings, ThermalLine, Thermogram
from edge.records.tiles import Quality, Tiles, grid_shape, tile_sums
from edge.vision.thermal.alignment import align_by_edges
from edge.vision.thermal.contrast import contrast_c
from edge.vision.thermal.lines import MIN_CONTRAST_C, explain, find_lines

MIN_SPREAD_C = 1.0
MIN_SPREAD_IN_NOISES = 10


def nothing_seen(frame: Frame) -> Findings:
    """The findings of a frame that has temperatures and no photograph."""
    grid = grid_shape(*frame.grey.shape)
    none, quality = np.zeros(grid, bool), Quality(np.zeros(grid), np.full(grid, "no_photograph"))
    return Findings(Tiles(none, none, quality, *frame.grey.shape), (), np.zeros_like(frame.grey), 0.0, 0.0)


def with_temperatures(
    visible: Findings, frame: Frame, thermogram: Thermogram, ignored: Mask | None
) -> Findings:
    celsius, given = thermogram.celsius, thermogram.placement
    spread_c, noise_c = _spread_c(celsius), _noise_c(celsius)
    thermal = ThermalFindings(
        min_c=round(float(celsius.min()), 2),
        max_c=round(float(celsius.max()), 2),
        spread_c=round(spread_c, 2),
        noise_c=round(noise_c, 3),
        emissivity=round(thermogram.emissivity, 3),
        has_photograph=thermogram.has_photograph,
        status="unaligned",
        alignment=None,
        box_px=None,
        crack_contrasts_c=[None] * len(visible.cracks),
        findings=[],
    )
    if given is None:
        return replace(visible, thermal=thermal)

    matched = align_by_edges(frame.grey, celsius, given) if thermogram.has_photograph else None
    placement = matched or given
    explained, contrasts_c = np.zeros(celsius.shape, np.uint8), []
    if ignored is not None:
        cv2.warpAffine(ignored, placement.matrix, celsius.shape[::-1], explained, cv2.WARP_INVERSE_MAP)
    for crack in visible.cracks:
        paths = [placement.to_samples(np.array(path)) for path in crack.paths_px]
        width_samples = crack.width_px / placement.px_per_sample
        contrasts_c.append(contrast_c(celsius, paths, width_samples))
        explain(explained, paths, width_samples)
    lines = find_lines(celsius, placement, explained)
    enough = spread_c >= max(MIN_SPREAD_C, MIN_SPREAD_IN_NOISES * noise_c)
    shows_a_crack = any(abs(contrast or 0) >= MIN_CONTRAST_C for contrast in contrasts_c)
    thermal = replace(
        thermal,
        status="judged" if enough or lines or shows_a_crack else "low_contrast",
        alignment=("edges" if matched else "camera") if thermogram.has_photograph else None,
        box_px=placement.box_px(celsius.shape),
        crack_contrasts_c=contrasts_c,
        findings=lines,
    )
    return replace(visible, tiles=_doubted(visible.tiles, lines), thermal=thermal)


def _doubted(tiles: Tiles, lines: list[ThermalLine]) -> Tiles:
    """A tile is not clear while a line in its temperatures is unexplained."""
    crossed = np.zeros((tiles.height_px, tiles.width_px), np.uint8)
    paths = [np.rint(path).astype(np.int32) for line in lines for path in line.paths_px]
    cv2.polylines(crossed, paths, False, (1,))
    reasons = tiles.quality.reasons
    reasons = np.where((reasons == "") & (tile_sums(crossed) > 0), "thermal_only", reasons)
    return replace(tiles, quality=replace(tiles.quality, reasons=reasons))


def _spread_c(celsius: Floats) -> float:
    low, high = np.percentile(cv2.medianBlur(celsius, 5), (1, 99))
    return float(high - low)


def _noise_c(celsius: Floats) -> float:
    """The standard deviation of one sample, from the median of a difference that cancels smooth changes."""
    return float(np.median(np.abs(np.diff(np.diff(celsius, axis=0), axis=1))) / 0.6745 / 2)
