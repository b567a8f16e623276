"""Graphs given as 2 × n arrays of links."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra, minimum_spanning_tree

from edge.records.arrays import Floats, Indices


def matrix(links: Indices, size: int, weights: Floats | float = 1.0) -> sparse.csr_array:
    """The weights of a repeated link add up."""
    values = np.ones(links.shape[1]) * weights
    return sparse.csr_array((values, tuple(links.astype(np.int32))), shape=(size, size))


def parts(links: Indices, size: int) -> Indices:
    """The connected part that each node lies in."""
    return np.asarray(connected_components(matrix(links, size), directed=False)[1], np.intp)


def needed(links: Indices, costs: Floats) -> Indices:
    """Which of the links hold everything together at the least cost."""
    order = np.argsort(costs, kind="stable")
    size = int(links.max(initial=0)) + 1
    once = order[np.unique(keys(links[:, order], size), return_index=True)[1]]
    once = once[np.argsort(costs[once], kind="stable")]
    # With ranks for weights, the tree's weights name its links.
    tree = minimum_spanning_tree(matrix(links[:, once], size, np.arange(len(once)) + 1.0))
    return np.asarray(once[tree.data.astype(np.intp) - 1])


def nearest(links: Indices, chosen: NDArray[np.bool_]) -> Indices:
    """For each node, the chosen one that is fewest links away; itself if it can reach none."""
    own = np.arange(len(chosen))
    if not chosen.any():
        return own
    graph = matrix(links, len(chosen))
    found = dijkstra(graph, False, own[chosen], return_predecessors=True, unweighted=True, min_only=True)[2]
    return np.where(found < 0, own, found)


def keys(links: Indices, size: int) -> Indices:
    """A number for each link, the same whichever way it runs."""
    return np.asarray(links.min(axis=0) * size + links.max(axis=0))


def grouped(labels: Indices) -> dict[int, Indices]:
    """Where each label occurs."""
    order = np.argsort(labels, kind="stable")
    found, starts = np.unique(labels[order], return_index=True)
    return dict(zip(found.tolist(), np.split(order, starts[1:]), strict=False))
