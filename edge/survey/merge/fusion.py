"""Decides which lines are believed, and which of them make up one crack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from edge.records.arrays import Floats, Indices
from edge.survey.merge import graphs
from edge.survey.merge.layout import Layout
from edge.survey.merge.lines import Votes, choose_nodes, count_votes
from edge.survey.merge.samples import Samples, Sighting

BELIEVED = 0.35  # the share of the views that must show a stretch, unless only one is against it
_UNDISPUTED = 0.85
_ONE_CRACK = 0.5  # the share of the views that must join two stretches
_LEAST_BRIDGE_VIEWS = 2
# Across a gap that is neither short nor in line, a single view that sees two cracks keeps them two.
_SHORT_GAP_PX, _IN_LINE_DEG, _HEADING_SAMPLES = 24, 45, 8

Flags = NDArray[np.bool_]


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
    votes, size = count_votes(layout, samples, node_of), len(node_of)
    links, gaps = _agreed_links(samples, node_of, votes)

    reviewed = np.array([bool(seen.crack["review"]) for seen in sightings])
    doubted = _doubted(links, votes, vouched=node_of[reviewed[samples.sighting]])
    links, gaps = (pairs[:, doubted[pairs[0]] == doubted[pairs[1]]] for pairs in (links, gaps))
    links = _without_rungs(samples, links)
    crack_of = graphs.parts(np.hstack([links, gaps]), size)

    on_a_line = np.isin(node_of, links)
    tally = graphs.matrix(np.stack([samples.sighting, crack_of[node_of]]), size, on_a_line + 1e-3)
    homes = np.asarray(tally[: len(sightings)].argmax(axis=1)).ravel()
    doubtful = set(crack_of[doubted].tolist())
    # A believed line that no sighting mostly lies on is not lost: it goes with the sighting that traced it.
    strays = links[0, ~doubted[links[0]] & ~np.isin(crack_of[links[0]], homes)]
    adopted = np.arange(size)
    adopted[crack_of[strays]] = homes[samples.sighting[strays]]
    crack_of = adopted[crack_of]

    links_of, views_of = graphs.grouped(crack_of[links[0]]), graphs.grouped(crack_of[votes.nodes])
    cracks = []
    for crack, own in graphs.grouped(homes).items():
        nodes, views = votes.nodes[views_of[crack]], votes.samples[views_of[crack]]
        its_links = links[:, links_of[crack]] if crack in links_of else np.stack([nodes[:1], nodes[:1]])
        agreement = len(views) / (len(views) + float(votes.against[np.unique(nodes)].sum()))
        cracks.append(Fused(its_links, nodes, views, own.tolist(), agreement, crack in doubtful))
    return cracks


def _ties(samples: Samples) -> tuple[Indices, Indices]:
    """Pairs of samples that hold each sighting's paths together: where they meet, and across gaps."""
    changes = np.diff(samples.path, prepend=-1, append=-1) != 0
    ends = np.flatnonzero(changes[1:] | changes[:-1])
    spots = np.column_stack([samples.points[ends], 1e7 * samples.sighting[ends]])
    gaps_px, nearest = KDTree(spots).query(spots, 12, distance_upper_bound=1e6)
    rows, ranks = np.nonzero(np.isfinite(gaps_px))
    pairs, gaps_px = ends[np.stack([rows, nearest[rows, ranks]])], gaps_px[rows, ranks]
    meeting = gaps_px < samples.spacing_px
    across = graphs.needed(samples.path[pairs], gaps_px)
    return pairs[:, meeting], pairs[:, across[~meeting[across]]]


def _agreed_links(samples: Samples, node_of: Indices, votes: Votes) -> tuple[Indices, Indices]:
    """The pairs of nodes that are one crack: those with a line between them, and those with a gap.

    One view may run two cracks into one. The others must overrule it, though they show nothing where it does.
    """
    steps, size = np.flatnonzero(samples.path[1:] == samples.path[:-1]), len(node_of)
    forks, gaps = _ties(samples)
    likely = (_lengths_px(samples, gaps) < _SHORT_GAP_PX) | _in_line(samples, gaps)
    links, gaps = node_of[np.hstack([[steps, steps + 1], forks])], node_of[gaps]
    links = np.stack(np.divmod(np.unique(graphs.keys(links[:, links[0] != links[1]], size)), size))
    anchors = graphs.nearest(np.hstack([links, gaps]), votes.agreement >= _UNDISPUTED)
    return (
        links[:, _together(anchors[links], samples, votes) >= _ONE_CRACK],
        gaps[:, _together(anchors[gaps], samples, votes) >= np.where(likely, _ONE_CRACK, 1)],
    )


def _in_line(samples: Samples, gaps: Indices) -> Flags:
    """Whether the two ends point at each other, as where a hairline fades for a while."""
    paths = samples.path[gaps]
    first, last = np.searchsorted(samples.path, paths), np.searchsorted(samples.path, paths, "right") - 1
    inward = np.clip(gaps + np.where(gaps == first, _HEADING_SAMPLES, -_HEADING_SAMPLES), first, last)
    ends, behind = samples.points[gaps] @ (1, 1j), samples.points[inward] @ (1, 1j)
    turns_deg = np.angle((ends[::-1] - ends) * (ends - behind).conj(), deg=True)
    return np.asarray((np.abs(turns_deg) < _IN_LINE_DEG).all(axis=0))


def _together(pairs: Indices, samples: Samples, votes: Votes) -> Floats:
    """Of the views that show both nodes of a pair, the share that shows them on one crack."""
    table = sparse.csr_array(
        (samples.sighting[votes.samples] + 1, (votes.nodes, samples.frame[votes.samples])),
        shape=(len(samples.frame), samples.frame.max() + 1),
    )
    here, there = table[pairs[0]], table[pairs[1]]
    both = (here > 0).multiply(there > 0)
    apart = both.multiply(here != there).sum(axis=1)
    return np.asarray(1 - apart / np.maximum(both.sum(axis=1), 1)).ravel()


def _doubted(links: Indices, votes: Votes, vouched: Indices) -> Flags:
    doubted: Flags = (votes.against > 1) & (votes.agreement < BELIEVED)
    doubted[vouched] = False

    # A faint stretch is believed after all if more than one view traces it from one believed line to another.
    faint = doubted & (votes.shown >= _LEAST_BRIDGE_VIEWS)
    kinds = doubted.astype(int) + faint
    parts = graphs.parts(links[:, kinds[links[0]] == kinds[links[1]]], len(kinds))
    both_ways = np.hstack([links, links[::-1]])
    meetings = np.unique(parts[both_ways[:, faint[both_ways[0]] & ~doubted[both_ways[1]]]], axis=1)
    return doubted & (np.bincount(meetings[0], minlength=len(kinds))[parts] < 2)


def _without_rungs(samples: Samples, links: Indices) -> Indices:
    """Every step of the paths that made the nodes, and only such other links as hold those together."""
    traced = (links[1] - links[0] == 1) & (samples.path[links[0]] == samples.path[links[1]])
    needed = graphs.needed(links, np.where(traced, -1, _lengths_px(samples, links)))
    return links[:, np.union1d(np.flatnonzero(traced), needed)]


def _lengths_px(samples: Samples, links: Indices) -> Floats:
    return np.asarray(np.hypot(*(samples.points[links[0]] - samples.points[links[1]]).T))
