"""Reductions and classifiers. Each sees only the cases that it is given."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import xgboost
from scipy.linalg import solve
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.svm import LinearSVC

from calibration.papers.tiles import Cases
from edge.records.arrays import Floats, Indices
from edge.vision.head import Head
from edge.vision.papers.classifier import Decision

PCA_COMPONENTS = 100
# Of a feature's variance: 0.3 to 3 cross-validate alike, and near none triples the errors.
LDA_SHRINKAGE = 0.5

_INNER_FOLDS = 5
_SVM_C = 0.01
_LEAST_SPREAD = 1e-3  # of a feature that never varies in training

Linear = Callable[[Floats, np.ndarray], Floats]  # standardised features and their truth to a projection


class Trees:
    """XGBoost on the features as they are."""

    def __init__(self, cases: Cases) -> None:
        self.chances = Head(_boost(cases.values, cases.cracked)).confidences


def pca_trees(cases: Cases) -> Decision:
    reduction = _fit_linear(_pca, cases)
    return replace(reduction, trees=_boost(reduction.margins(cases.values), cases.cracked))


def lda_trees(cases: Cases) -> Decision:
    trees = _boost(
        _unseen_margins(_lda, cases), cases.cracked, tree_method="exact", monotone_constraints="(1)"
    )
    return replace(_fit_linear(_lda, cases), trees=trees)


def linear_svm(cases: Cases) -> Decision:
    """Platt's scaling turns its margin into a chance."""
    platt = LogisticRegression(C=100).fit(_unseen_margins(_svm, cases), cases.cracked)
    projection = _fit_linear(_svm, cases).projection * np.float32(platt.coef_.item())
    projection[-1] += platt.intercept_
    return Decision(projection)


def split(cases: Cases, count: int, seed: int) -> list[tuple[Indices, Indices]]:
    """The taught and the tested cases of each fold. No source is on both sides."""
    folds = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    return list(folds.split(cases.cracked, cases.cracked, cases.sources))


def _unseen_margins(fit: Linear, cases: Cases) -> Floats:
    """Thousands of features part the cases that they were fitted to far better than new ones."""
    if cases.source_count() < _INNER_FOLDS:
        cases = replace(cases, sources=cases.pictures)
    margins = np.empty((len(cases.cracked), 1), np.float32)
    for taught, tested in split(cases, _INNER_FOLDS, 0):
        margins[tested] = _fit_linear(fit, cases[taught]).margins(cases.values[tested])
    return margins


def _fit_linear(fit: Linear, cases: Cases) -> Decision:
    """Standardises for the fit, and folds that into the projection."""
    mean, spread = cases.values.mean(axis=0), cases.values.std(axis=0) + _LEAST_SPREAD
    projection = fit((cases.values - mean) / spread, cases.cracked).astype(np.float32)
    projection[:-1] /= spread[:, None]
    projection[-1] -= mean @ projection[:-1]
    return Decision(projection)


def _lda(features: Floats, cracked: np.ndarray) -> Floats:
    """Fisher's axis, with the class means at -1 and 1. Shrinkage lets features outnumber cases."""
    means = np.array([features[~cracked].mean(axis=0), features[cracked].mean(axis=0)])
    within = features - means[cracked.astype(int)]
    scatter = within.T @ within / len(within) + LDA_SHRINKAGE * np.eye(within.shape[1], dtype=np.float32)
    axis = solve(scatter, means[1] - means[0], assume_a="pos")
    axis *= 2 / max(axis @ (means[1] - means[0]), _LEAST_SPREAD)
    return np.append(axis, -axis @ means.mean(axis=0))[:, None]


def _pca(features: Floats, _: np.ndarray) -> Floats:
    axes = PCA(min(PCA_COMPONENTS, len(features)), random_state=0).fit(features).components_
    return np.vstack([axes.T, np.zeros(len(axes))])


def _svm(features: Floats, cracked: np.ndarray) -> Floats:
    svm = LinearSVC(C=_SVM_C, dual=False).fit(features, cracked)
    return np.append(svm.coef_, svm.intercept_)[:, None]


def _boost(features: Floats, cracked: np.ndarray, **more: str) -> bytes:
    settings = {"objective": "binary:logistic", "max_depth": 4, "max_bin": 64, "nthread": 1, **more}
    return bytes(xgboost.train(settings, xgboost.DMatrix(features, cracked, nthread=1), 60).save_raw("ubj"))
