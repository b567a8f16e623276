"""One line for each stretch of crack, however many frames show it, and what each frame makes of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from edge.records.arrays import Floats, Indices
from edge.survey.merge.graphs import grouped
from edge.survey.merge.layout import Layout
from edge.survey.merge.samples import Samples, blur_px
from edge.survey.merge.views import judged

# A view that shows nothing counts less as its blur rises between these multiples of the best that does.
_AS_SHARP, _TOO_BLURRED = 1.15, 1.5
_EDGE_PX = 16  # a detector sees too little this near a picture's edge


@dataclass(frozen=True)
class Votes:
    """A node is a sample that stands for all the others at its place."""

    nodes: Indices  # of each view of a node
    samples: Indices  # what that view shows there
    against: Floats  # for each sample that is a node: the sharp views that show nothing there

    @cached_property
    def shown(self) -> Indices:
        return np.bincount(self.nodes, minlength=len(self.against))

    @cached_property
    def agreement(self) -> Floats:
        return np.asarray(self.shown / np.maximum(self.shown + self.against, 1))


def choose_nodes(layout: Layout, samples: Samples) -> Indices:
    """The node of each sample. The sharpest frame's samples are all nodes; others add what is new."""
    node_of = np.full(len(samples.points), -1)
    owns = grouped(samples.frame)
    nodes: dict[int, Indices] = {}
    near = _overlaps(layout)
    for frame in sorted(owns, key=lambda frame: np.median(samples.blur_px[owns[frame]])):
        own = owns[frame]
        node_of[own] = own
        known = _within(
            samples, [nodes[other] for other in near[frame] if other in nodes], samples.points[own]
        )
        if len(known):
            _attach(samples, own, known, node_of)
        nodes[frame] = own[node_of[own] == own]
    return node_of


def count_votes(layout: Layout, samples: Samples, node_of: Indices) -> Votes:
    owns = grouped(samples.frame)
    nodes = {frame: own[node_of[own] == own] for frame, own in owns.items()}
    shown, silent = [], []
    for frame, (outline, others) in enumerate(zip(layout.outlines, _overlaps(layout), strict=True)):
        inside = _within(samples, [nodes[other] for other in others if other in nodes], outline)
        if frame in owns:
            gaps, nearest = _nearest(samples, inside, owns[frame])
            showing = gaps < np.maximum(samples.reach_px[inside], samples.reach_px[nearest])
            shown.append((inside[showing], nearest[showing]))
            inside = inside[~showing]
        view, warp = layout.views[frame], layout.warps[frame]
        points = warp.inverse(samples.points[inside])
        able = view.holds(points, _EDGE_PX) & judged(view.marks_at(points))
        silent.append((inside[able], blur_px(view, warp, points[able])))
    (seen, views), (unseen, blurs_px) = (
        map(np.concatenate, zip(*votes, strict=True)) for votes in (shown, silent)
    )
    spread_px = samples.width_px[unseen] / 12**0.5  # blur hides a hairline, but hardly changes a wide crack
    softer = np.hypot(blurs_px, spread_px) / np.hypot(samples.blur_px[unseen], spread_px)
    weights = np.interp(softer, (_AS_SHARP, _TOO_BLURRED), (1, 0))
    return Votes(seen, views, np.bincount(unseen, weights, minlength=len(node_of)).astype(float))


def _attach(samples: Samples, own: Indices, known: Indices, node_of: Indices) -> None:
    gaps, nearest = _nearest(samples, own, known)
    reach_px = np.maximum(samples.reach_px[own], samples.reach_px[nearest])
    # Of two cracks side by side, a line is the one that lies nearer to it.
    rivals = _nearest(samples, nearest, own)[1]
    rightful = (samples.sighting[rivals] == samples.sighting[own]) | (gaps < reach_px / 2)
    attached = rightful & (gaps < reach_px)
    # A short swerve round a pore is the same line, traced another way.
    for run in _runs(~attached, samples.path[own]):
        attached[run] = (rightful[run] & (gaps[run] < 2 * reach_px[run])).all()
    node_of[own[attached]] = nearest[attached]


def _runs(chosen: NDArray[np.bool_], paths: Indices) -> Iterator[slice]:
    joined = np.concatenate([[False], chosen[1:] & chosen[:-1] & (paths[1:] == paths[:-1]), [False]])
    return map(slice, np.flatnonzero(chosen & ~joined[:-1]), np.flatnonzero(chosen & ~joined[1:]) + 1)


def _nearest(samples: Samples, asking: Indices, among: Indices) -> tuple[Floats, Indices]:
    gaps, nearest = KDTree(samples.points[among], balanced_tree=False).query(samples.points[asking])
    return gaps, among[nearest]


def _within(samples: Samples, groups: list[Indices], around: Floats, margin_px: float = 64) -> Indices:
    indices = np.concatenate([np.zeros(0, np.intp), *groups])
    points = samples.points[indices]
    inside = (points > around.min(axis=0) - margin_px) & (points < around.max(axis=0) + margin_px)
    return np.asarray(indices[inside.all(axis=1)])


def _overlaps(layout: Layout) -> list[list[int]]:
    """For each frame, those whose bounding boxes meet its own, itself included."""
    outlines = layout.outlines
    lows, highs = outlines.min(axis=1), outlines.max(axis=1)
    return [
        np.flatnonzero(((lows < high) & (highs > low)).all(axis=1)).tolist()
        for low, high in zip(lows, highs, strict=True)
    ]
