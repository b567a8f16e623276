"""The links between a survey's frames, admitted one by one while they agree with each other."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from edge.records.arrays import Floats
from edge.survey.merge import neighbours
from edge.survey.merge.neighbours import Pair, ordered
from edge.survey.merge.pairs import Link, link
from edge.survey.merge.views import Look
from edge.survey.merge.warp import project

Track = Callable[[Sequence[Any], str], Iterable[Any]]

_LIKELIEST, _ALWAYS_TRIED, _NEAREST = 12, 3, 4
# How far a loop of links may fail to close, in units. A look-alike lies about 0.5 away for each link.
_LOOP_SLACK, _SLACK_PER_LINK = 0.08, 0.04


class Network:
    def __init__(self, looks: Sequence[Look]) -> None:
        """The frames are in the order of capture."""
        self.looks = looks
        self.links: list[dict[int, Link]] = [{} for _ in looks]  # from each frame to others
        self._groups = DisjointSet(range(len(looks)))
        self._compared: dict[Pair, Link | None] = {}

    def connect(self, track: Track) -> None:
        """What is likeliest to be right goes first, since all that follows must agree with it."""
        likely = neighbours.by_appearance(self.looks, _LIKELIEST)
        ranked = [
            (rank, ordered(one, other)) for one, row in enumerate(likely) for rank, other in enumerate(row)
        ]
        wanted = {(one, one + 1) for one in range(len(self.looks) - 1)}
        wanted |= {pair for rank, pair in ranked if rank < _ALWAYS_TRIED}
        for pair in track(sorted(wanted), "Matching"):
            self._compare(pair)
        for pair in sorted(wanted, key=self._precedence):
            self._admit(pair)
        spare = {pair for _, pair in ranked} | {(one, one + 2) for one in range(len(self.looks) - 2)}
        spare |= neighbours.by_position([look.view for look in self.looks], _NEAREST)
        self.close_loops(track(sorted(spare), "Closing loops"))

    def close_loops(self, pairs: Iterable[Pair]) -> bool:
        """Compares the pairs that no short chain of links joins yet. True if any is linked."""
        linked = False
        for one, other in pairs:
            near = {one, *self.links[one]}
            if (one, other) not in self._compared and near.isdisjoint({other, *self.links[other]}):
                self._compare((one, other))
                linked |= self._admit((one, other))
        return linked

    def groups(self) -> list[list[int]]:
        return sorted(sorted(group) for group in self._groups.subsets())

    def walk(self, start: int) -> Iterator[tuple[int, int]]:
        """Each frame linked to `start`, nearest first, after the frame that it is reached from."""
        seen, queue = {start}, deque([start])
        while queue:
            parent = queue.popleft()
            for child in self.links[parent].keys() - seen:
                seen.add(child)
                queue.append(child)
                yield parent, child

    def _compare(self, pair: Pair) -> None:
        first, second = (self.looks[index] for index in pair)
        self._compared[pair] = (
            None if neighbours.too_far_apart(first.view, second.view) else link(first, second)
        )

    def _precedence(self, pair: Pair) -> tuple[int, int]:
        found = self._compared[pair]
        return pair[1] - pair[0], -found.matches if found else 0

    def _admit(self, pair: Pair) -> bool:
        found, (one, other) = self._compared[pair], pair
        if found is None or (self._groups.connected(one, other) and not self._closes_loop(one, other, found)):
            return False
        self._groups.merge(one, other)
        self.links[one][other], self.links[other][one] = found, found.reversed()
        return True

    def _closes_loop(self, one: int, other: int, found: Link) -> bool:
        parents = {}
        for parent, child in self.walk(other):
            parents[child] = parent
            if child == one:
                break
        points: Floats = found.first_points
        steps = 0
        while one != other:
            points = project(self.links[one][parents[one]].homography, points)
            one, steps = parents[one], steps + 1
        gap = np.median(np.hypot(*(points - found.second_points).T))
        return bool(gap < _LOOP_SLACK + _SLACK_PER_LINK * steps)
