"""Decides which lines are believed, and which of them make up one crack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from edge.records.arrays import Floats, Indices
from edge.survey.merge.layout import Layout
from edge.survey.merge.lines import Votes, choose_nodes, count_votes
from edge.survey.merge.samples import Samples, Sighting

SEVERAL = 2  # sharp views must show nothing before a finding is doubted
BELIEVED = 0.4  # the share of the views that must show a stretch
_LEAST_BRIDGE_VIEWS = 2


@dataclass(frozen=True)
class Fused:
    """One crack. Nodes and samples are indices of `Samples`."""

    links: Indices  # 2 × n nodes
    nodes: Indices  # of each view of one of its nodes
    samples: Indices  # what that view shows there
    sightings: list[int]
    agreement: float  # the share of the views able to show it that do
    doubtful: bool


def fuse(layout: Layout, samples: Samples, sightings: Sequence[Sighting]) -> list[Fused]:
    """Every sighting goes to exactly one crack: the one that most of it lies on."""
    node_of = choose_nodes(layout, samples)
    votes = count_votes(layout, samples, node_of)
    shown = np.bincount(votes.nodes, minlength=len(node_of))
    links, traced = _links(samples, node_of, votes)

    vouched = np.zeros(len(node_of), bool)
    vouched[node_of[np.array([bool(seen.crack["review"]) for seen in sightings])[samples.sighting]]] = True
    doubted = (votes.against >= SEVERAL) & (shown < BELIEVED * (shown + votes.against)) & ~vouched
    doubted &= ~_bridges(links, doubted, shown)
    alike = doubted[links[0]] == doubted[links[1]]
    links = _without_rungs(samples, links[:, alike], traced[alike])

    crack_of = connected_components(_graph(links, len(node_of)), directed=False)[1]
    on_a_line = np.bincount(crack_of[links[0]], minlength=crack_of.max() + 1) > 0
    tally = _graph(
        np.stack([samples.sighting, crack_of[node_of]]), len(node_of), 1e-3 + on_a_line[crack_of[node_of]]
    )
    homes = np.asarray(tally[: len(sightings)].argmax(axis=1)).ravel()
    links_of, views_of = _grouped(crack_of[links[0]]), _grouped(crack_of[votes.nodes])
    cracks = []
    for crack, own in _grouped(homes).items():
        views = views_of[crack]
        nodes = np.unique(votes.nodes[views])
        its_links = links[:, links_of[crack]] if crack in links_of else np.stack([nodes, nodes])
        agreement = len(views) / (len(views) + votes.against[nodes].sum())
        cracks.append(
            Fused(
                its_links,
                votes.nodes[views],
                votes.samples[views],
                own.tolist(),
                agreement,
                bool(doubted[nodes[0]]),
            )
        )
    return cracks


def _links(samples: Samples, node_of: Indices, votes: Votes) -> tuple[Indices, NDArray[np.bool_]]:
    """Pairs of nodes that a sighting runs between, and whether each is a step of the path that made them."""
    steps = np.flatnonzero(samples.path[1:] == samples.path[:-1])
    pairs = node_of[np.hstack([[steps, steps + 1], _forks(samples)])]
    links = np.unique(np.sort(pairs[:, pairs[0] != pairs[1]], axis=0), axis=1)
    traced = (links[1] - links[0] == 1) & (samples.path[links[0]] == samples.path[links[1]])

    # A blurred view may run two cracks into one. They stay two if more views tell them apart.
    table = sparse.csr_array(
        (samples.sighting[votes.samples] + 1, (votes.nodes, samples.frame[votes.samples])),
        shape=(len(node_of), samples.frame.max() + 1),
    )
    here, there = table[links[0]], table[links[1]]
    both = (here > 0).multiply(there > 0)
    apart = both.multiply(here != there).sum(axis=1)
    kept = np.asarray(2 * apart <= both.sum(axis=1)).ravel()
    return links[:, kept], traced[kept]


def _forks(samples: Samples) -> Indices:
    """Pairs of samples that tie the paths of each sighting together, across any gap that it was traced over."""
    changes = np.diff(samples.path, prepend=-1, append=-1) != 0
    ends = np.flatnonzero(changes[1:] | changes[:-1])
    pairs = [np.zeros((2, 0), np.intp)]
    for own in (ends[group] for group in _grouped(samples.sighting[ends]).values() if len(group) > 2):
        gaps, nearest = KDTree(samples.points[own]).query(samples.points[own], min(8, len(own)))
        near = np.stack([np.arange(len(own)).repeat(nearest.shape[1]), nearest.ravel()])
        paths = np.arange(len(own)).reshape(-1, 2).T
        graph = _graph(near, len(own), gaps.ravel() + 1)
        graph = graph - graph.multiply(_graph(paths, len(own)))
        tree = np.stack(minimum_spanning_tree(graph + _graph(paths, len(own), 0.5)).nonzero())
        touching = near[:, gaps.ravel() < samples.reach_px[own[near[0]]]]  # these may close a ring
        found = own[np.hstack([tree, touching])]
        pairs.append(found[:, samples.path[found[0]] != samples.path[found[1]]])
    return np.hstack(pairs)


def _bridges(links: Indices, doubted: NDArray[np.bool_], shown: Indices) -> NDArray[np.bool_]:
    """Faint stretches that more than one view traces from one believed line to another."""
    faint = doubted & (shown >= _LEAST_BRIDGE_VIEWS)
    kinds = np.where(doubted, np.where(faint, 1, 2), 0)
    parts = connected_components(
        _graph(links[:, kinds[links[0]] == kinds[links[1]]], len(kinds)), directed=False
    )[1]
    both_ways = np.hstack([links, links[::-1]])
    meetings = np.unique(parts[both_ways[:, faint[both_ways[0]] & ~doubted[both_ways[1]]]], axis=1)
    return np.asarray(np.bincount(meetings[0], minlength=parts.max() + 1)[parts] >= 2)


def _without_rungs(samples: Samples, links: Indices, traced: NDArray[np.bool_]) -> Indices:
    """Every traced step, and only such other links as are needed to hold the lines together."""
    lengths: Floats = np.hypot(*(samples.points[links[0]] - samples.points[links[1]]).T)
    tree = minimum_spanning_tree(_graph(links, len(samples.path), np.where(traced, 0.5, 1 + lengths)))
    return np.unique(np.hstack([np.sort(tree.nonzero(), axis=0), links[:, traced]]), axis=1)


def _graph(links: Indices, size: int, weights: Floats | float = 1.0) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(links.shape[1]) * weights, tuple(links.astype(np.int32))), shape=(size, size)
    )


def _grouped(keys: Indices) -> dict[int, Indices]:
    """Where each key occurs."""
    order = np.argsort(keys, kind="stable")
    found, starts = np.unique(keys[order], return_index=True)
    return dict(zip(found.tolist(), np.split(order, starts[1:]), strict=False))
