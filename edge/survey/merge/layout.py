"""Lays a group of linked frames out on one upright plane."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from edge.records.arrays import Floats
from edge.survey.merge.adjustment import Matches, adjust
from edge.survey.merge.neighbours import Pair, ordered
from edge.survey.merge.network import Network
from edge.survey.merge.views import View
from edge.survey.merge.warp import Warp, project

_NEAREST = 24
_WORTH_COMPARING = 0.2  # the share of a frame that another overlaps


@dataclass(frozen=True)
class Layout:
    views: list[View]
    warps: list[Warp]  # from each frame's units to the surface's pixels, with (0, 0) at the top left
    misfit_px: float  # the median distance between two views of a feature

    @cached_property
    def outlines(self) -> Floats:
        return np.array([warp(view.outline()) for view, warp in zip(self.views, self.warps, strict=True)])

    @property
    def extent_px(self) -> Floats:
        return np.asarray(np.ceil(self.outlines.max(axis=(0, 1)) - 1e-6))


def lay_alone(view: View) -> Layout:
    return Layout([view], [Warp(_similarity(view.unit_px, complex(*(view.size_px - 1) / 2)))], 0.0)


def lay_out(network: Network, group: list[int]) -> Layout:
    """A layout shows which other frames overlap, and their links then correct it."""
    layout = _adjusted(network, group)
    if network.close_loops(sorted(ordered(group[one], group[other]) for one, other in _overlapping(layout))):
        return _adjusted(network, group)
    return layout


def _adjusted(network: Network, group: list[int]) -> Layout:
    views, places = [network.looks[index].view for index in group], {f: i for i, f in enumerate(group)}
    matches = Matches.of(
        {(places[a], places[b]): link for a in group for b, link in network.links[a].items() if a < b}
    )
    warps, misfit = adjust(views, matches, _chained(network, group))
    to_px = _upright(warps, views)
    return Layout(views, [warp.then(to_px) for warp in warps], misfit * float(np.hypot(*to_px[0, :2])))


def _overlapping(layout: Layout) -> set[Pair]:
    centres = layout.outlines.mean(axis=1)
    backs = np.linalg.inv([warp.homography for warp in layout.warps])
    halves = np.array([view.half for view in layout.views])
    pairs = set()
    for one, others in enumerate(KDTree(centres).query(centres, min(_NEAREST, len(centres)))[1]):
        probes = project(backs[others, None], layout.warps[one](0.9 * layout.views[one].spread(10)))
        shares = (np.abs(probes) < halves[others, None]).all(axis=2).mean(axis=1)
        pairs |= {ordered(one, other) for other in others[shares > _WORTH_COMPARING].tolist()}
    return pairs


def _chained(network: Network, group: list[int]) -> Floats:
    """A first guess, in which frames only turn, shift and zoom: a chain of perspectives would run away."""
    turns, centres = {group[0]: 1 + 0j}, {group[0]: 0j}
    for parent, child in network.walk(group[0]):
        back = network.links[child][parent]
        middle = back.first_points.mean(axis=0)
        heading = np.exp(1j * np.angle(middle @ (1, 1j)))  # along which a slanted view adds no false turn
        probes = middle + np.array([[0, 0], [heading.real, heading.imag]]) * 0.01
        start, end = project(back.homography, probes) @ (1, 1j)
        turn = turns[parent] * (end - start) / (0.01 * heading)
        turns[child] = turn / abs(turn) ** 0.1
        centres[child] = centres[parent] + turns[parent] * start - turns[child] * (middle @ (1, 1j))
    return np.array([_similarity(turns[index], centres[index]) for index in group])


def _similarity(turn: complex, shift: complex) -> Floats:
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])


def _upright(warps: Sequence[Warp], views: Sequence[View]) -> Floats:
    """Turned as the first frame is, squared up with the rest, and in pixels of the median frame's size."""
    across = np.array([np.diff(warp(np.array([[-0.5, 0], [0.5, 0]])) @ (1, 1j))[0] for warp in warps])
    angle = np.angle(across[0]) + np.angle(np.exp(4j * np.angle(across / across[0])).sum()) / 4
    pixels = [
        warp.stretch(np.zeros((1, 2)))[0] / view.unit_px for warp, view in zip(warps, views, strict=True)
    ]
    turn = np.exp(-1j * angle) / np.median(pixels)
    corners = np.concatenate([w(v.outline()) @ (1, 1j) for w, v in zip(warps, views, strict=True)]) * turn
    return _similarity(turn, -complex(corners.real.min(), corners.imag.min()))
