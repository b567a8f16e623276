"""Which frames are worth comparing, found without comparing every frame with every other."""

import math
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from edge.records.position import earth_centred_m
from edge.survey.merge.views import Look, View

Pair = tuple[int, int]  # the earlier frame first

_INDEXED_FEATURES = 300
_NEIGHBOURS = 8
# How far apart two cameras may seem to be and yet see the same spot, besides the size of their pictures.
_SLACK_M = {"latitude": 30.0, "x_m": 3.0, "chainage_m": 3.0}
_UNKNOWN_FOOTPRINT_M = 30.0


def by_appearance(looks: Sequence[Look], count: int) -> list[list[int]]:
    """For each frame, the others that share the most features with it, likeliest first."""
    descriptors = [look.descriptors[:_INDEXED_FEATURES] for look in looks]
    owners = np.repeat(np.arange(len(looks)), [len(own) for own in descriptors])
    if len(owners) <= _NEIGHBOURS:
        return [[] for _ in looks]
    table = np.concatenate(descriptors, dtype=np.float32)
    cv2.setRNGSeed(0)
    index = cv2.flann.Index(table, {"algorithm": 1, "trees": 3})  # randomised k-d trees
    found, distances = index.knnSearch(table, _NEIGHBOURS + 1, params={"checks": 48})
    found = np.asarray(found, np.intp)
    # A feature votes for the neighbours that stand out from the rest.
    voters, ranks = np.nonzero(distances < 0.7 * distances[:, -1:])
    votes: list[Counter[int]] = [Counter() for _ in looks]
    for one, other in zip(owners[voters].tolist(), owners[found[voters, ranks]].tolist(), strict=True):
        if one != other:
            votes[one][other] += 1
            votes[other][one] += 1
    return [[other for other, number in own.most_common(count) if number >= 3] for own in votes]


def by_position(views: Sequence[View], count: int) -> set[Pair]:
    pairs = set()
    for kind in _SLACK_M:
        places = {index: place for index, view in enumerate(views) if (place := _place_m(view, kind))}
        if len(places) > 1:
            indices, spots = np.array(list(places)), list(places.values())
            nearest = indices[KDTree(spots).query(spots, min(count + 1, len(spots)))[1]]
            pairs |= {
                ordered(one, other)
                for one, row in zip(places, nearest.tolist(), strict=True)
                for other in row
            }
    return {(one, other) for one, other in pairs if one != other}


def too_far_apart(one: View, other: View) -> bool:
    # Where a robot's own frame starts is the robot's affair.
    same_device = one.record["device"] == other.record["device"]
    for kind, slack_m in _SLACK_M.items():
        here, there = _place_m(one, kind), _place_m(other, kind)
        reach_m = slack_m + _footprint_m(one) + _footprint_m(other)
        if here and there and (same_device or kind == "latitude") and math.dist(here, there) > reach_m:
            return True
    return False


def ordered(one: int, other: int) -> Pair:
    return min(one, other), max(one, other)


def _footprint_m(view: View) -> float:
    return view.scale.mm_per_px * math.hypot(*view.size_px) / 1000 if view.scale else _UNKNOWN_FOOTPRINT_M


def _place_m(view: View, kind: str) -> tuple[float, ...]:
    position = view.record["position"] or {}
    if kind not in position:
        return ()
    if kind == "x_m":
        return tuple(position.get(axis, 0.0) for axis in ("x_m", "y_m", "z_m"))
    if kind == "chainage_m":
        return (position[kind],)
    return earth_centred_m(position["latitude"], position.get("longitude", 0))
