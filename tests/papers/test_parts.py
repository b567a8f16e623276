"""Each shared part, against an independent way of getting the same answer."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

pytest.importorskip("sklearn", reason="needs the train extra")

from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import silhouette_score

from calibration.papers import learners
from calibration.papers.tiles import Cases
from edge.vision.papers.curvelet import curvelet_features, sub_bands
from edge.vision.papers.glcm import LEVELS, co_occurrence, haralick_features
from edge.vision.papers.preparation import edges_of_interest
from edge.vision.papers.segmentation import (
    cluster_greys,
    isolate_by_clusters,
    isolate_by_threshold,
    silhouette,
)

both_ways = pytest.mark.parametrize("isolate", [isolate_by_threshold, isolate_by_clusters])


def tile_with_line(degrees, width_px):
    """A grainy tile and the mask of its dark line."""
    reach = np.array([math.cos(math.radians(degrees)), -math.sin(math.radians(degrees))]) * 80
    ends = [tuple(np.round(112 + sign * reach).astype(int)) for sign in (-1, 1)]
    line = cv2.line(np.zeros((224, 224), np.uint8), *ends, 255, width_px) > 0
    return (np.where(line, 60, 170) + np.random.default_rng(0).normal(0, 5, line.shape)).astype(
        np.uint8
    ), line


@pytest.mark.parametrize("orientation", range(4))
def test_a_line_is_strongest_in_its_own_orientation_at_every_scale(orientation):
    tile, _ = tile_with_line(45 * orientation, 2)
    peaks = np.array([band.max() for band in sub_bands(tile)]).reshape(3, 4)
    assert peaks.argmax(axis=1).tolist() == [orientation] * 3
    assert curvelet_features(tile).shape == (156,)


def test_a_blank_tile_has_finite_features():
    assert np.isfinite(curvelet_features(np.full((224, 224), 255, np.uint8))).all()


def test_haralick_features_match_statistics_of_the_pixel_pairs():
    levels = cv2.blur(np.random.default_rng(0).integers(0, LEVELS, (30, 20), np.uint8), (2, 2))
    one, other = (
        np.concatenate(parts, axis=None).astype(int)
        for parts in ((levels[:, :-1], levels[:-1]), (levels[:, 1:], levels[1:]))
    )
    a, b = np.append(one, other), np.append(other, one)

    def shares(values):
        return np.unique(values, return_counts=True)[1] / len(values)

    def entropy(values):
        return -shares(values) @ np.log(shares(values))

    pair, gap = a * 100 + b, abs(a - b)
    independent = np.outer(shares(a), shares(b))
    hxy = -(independent * np.log(independent)).sum()
    expected = [
        *(shares(pair) @ shares(pair), (gap**2).mean(), np.corrcoef(a, b)[0, 1], a.var()),
        *((1 / (1 + gap**2)).mean(), (a + b).mean(), (a + b).var(), entropy(a + b), entropy(pair)),
        *(gap.var(), entropy(gap), (entropy(pair) - hxy) / entropy(a)),
        math.sqrt(1 - math.exp(-2 * (hxy - entropy(pair)))),
    ]
    assert haralick_features(co_occurrence(levels)[None])[0] == pytest.approx(expected)


def test_the_region_of_interest_keeps_the_crack_and_blanks_the_grain():
    tile, line = tile_with_line(30, 4)
    edges, near = edges_of_interest(tile), cv2.dilate(line.astype(np.uint8), np.ones((21, 21))) > 0
    assert (edges[near] > 150).sum() > 400
    assert not edges[~near].any()


@both_ways
@pytest.mark.parametrize("width_px", [2, 8, 50])
def test_the_dark_line_is_isolated_where_it_lies(isolate, width_px):
    tile, line = tile_with_line(20, width_px)
    found = isolate(tile) > 0
    assert (found & line).sum() / (found | line).sum() > 0.9


@both_ways
@settings(max_examples=40, derandomize=True, deadline=None)
@given(arrays(np.uint8, st.tuples(st.integers(1, 40), st.integers(1, 40))))
def test_a_tile_called_cracked_always_has_crack_pixels(isolate, tile):
    mask = isolate(tile)
    assert mask.shape == tile.shape
    assert mask.max() == 255


@pytest.mark.parametrize("tones", [(60, 170), (30, 120, 210), (20, 90, 160, 230)])
def test_clusters_and_silhouette_match_scikit_learn(tones):
    greys = np.random.default_rng(0).normal(np.repeat(tones, 150), 6).clip(0, 255).astype(np.uint8)
    clusters, points = cluster_greys(greys), greys[:, None].astype(float)
    theirs = KMeans(len(tones), init=np.array(tones)[:, None], n_init=1).fit_predict(points)
    assert clusters[greys].tolist() == theirs.tolist()
    counts = np.bincount(greys, minlength=256).astype(float)
    assert silhouette(counts, clusters) == pytest.approx(silhouette_score(points, theirs))


def cases(count, feature_count, separation, seed=0):
    rng, cracked = np.random.default_rng(seed), np.arange(count) % 2 == 0
    values = rng.normal(size=(count, feature_count)) + separation * cracked[:, None]
    values[:, 0] = 3 * values[:, 0] + 2 * values[:, 1] + 50
    return Cases(values.astype(np.float32), cracked, np.arange(count), np.arange(count))


def test_shrunk_lda_finds_the_axis_of_ridge_regression():
    taught = cases(2000, 6, 1)
    standard = taught.values / taught.values.std(axis=0)
    theirs = (
        RidgeClassifier(2000 * learners.LDA_SHRINKAGE)
        .fit(standard, taught.cracked)
        .decision_function(standard)
    )
    assert np.corrcoef(learners.lda_trees(taught).margins(taught.values)[:, 0], theirs)[0, 1] > 0.99999


@pytest.mark.parametrize("learn", [learners.lda_trees, learners.linear_svm])
def test_with_more_features_than_cases_a_learner_is_sure_only_of_what_is_there(learn):
    new = cases(200, 300, 0.6, seed=1)
    assert ((learn(cases(60, 300, 0.6)).chances(new.values) > 0.5) == new.cracked).mean() > 0.97
    on_noise = learn(cases(60, 300, 0)).chances(cases(200, 300, 0, seed=1).values)
    assert abs(on_noise - 0.5).mean() < 0.3
