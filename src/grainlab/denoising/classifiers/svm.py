"""A support vector machine with a quadratic kernel (section 7.5)."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from grainlab.checks import Positive
from grainlab.denoising.classifiers.tables import queries, training_set

_WIDEST_MAP = 20  # Features. Beyond it the map has over 230 terms, and the kernel is cheaper.
_MOST_ITERATIONS = 500
_FIRST_SAMPLES = 1000


@dataclass(kw_only=True, eq=False, repr=False)
class SVM(ClassifierMixin, BaseEstimator):
    """The hinge-loss SVM with kernel (1 + x · y)² on standardised features.

    It is ``SVC(kernel="poly", degree=2, gamma=1, coef0=1)``, solved on the kernel's explicit map
    in time proportional to the number of samples. Tables of over 20 features go to `SVC` itself.
    More than two classes vote in pairs.

    Parameters
    ----------
    C : float
        The weight of the hinge loss against the margin.
    tol : float
        The solver stops at this duality gap, relative to the objective.

    Examples
    --------
    >>> SVM(C=10).fit([[0], [1], [2], [3]], [0, 1, 1, 0]).predict([[-1], [1.5]])
    array([0, 1])
    """

    C: Positive = 1.0
    tol: Positive = 1e-7

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Find the widest soft margin between each pair of classes."""
        X, self.classes_, labels = training_set(self, X, y)
        self.scaler_ = StandardScaler().fit(X)
        X = self.scaler_.transform(X)
        self.planes_, self.svc_ = {}, None
        if X.shape[1] > _WIDEST_MAP and len(self.classes_) > 1:
            self.svc_ = SVC(C=self.C, kernel="poly", degree=2, gamma=1, coef0=1).fit(X, labels)
            return self
        for first, second in combinations(range(len(self.classes_)), 2):
            pair = (labels == first) | (labels == second)
            terms = _quadratic_map(X[pair])
            terms *= np.where(labels[pair] == second, 1.0, -1.0)
            self.planes_[first, second] = _widest_margin(terms, self.C, self.tol)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class that wins most of its pairs."""
        X = queries(self, X)
        X = self.scaler_.transform(X)
        if self.svc_ is not None:
            return self.classes_[self.svc_.predict(X)]
        terms, votes = _quadratic_map(X), np.zeros((len(X), len(self.classes_)), dtype=np.intp)
        for (first, second), plane in self.planes_.items():
            beyond = plane @ terms > 0
            votes[:, second] += beyond
            votes[:, first] += ~beyond
        return self.classes_[votes.argmax(axis=1)]


def _quadratic_map(X: np.ndarray) -> np.ndarray:
    """φ as (terms, samples), with φ(x) · φ(y) = (1 + x · y)². The first term is the constant."""
    padded = np.vstack([np.ones(len(X)), X.T]).copy(order="C")
    i, j = np.triu_indices(len(padded))
    terms = padded[i]
    terms *= padded[j]
    terms *= np.where(i == j, 1, np.sqrt(2))[:, None]
    return terms


def _widest_margin(A: np.ndarray, C: float, tol: float) -> np.ndarray:
    """Minimise ½ |z[1:]|² + C Σ max(0, 1 − z · a) over the columns a = ±φ(x) of `A`.

    Samples beyond the margin do not affect the solution. So solve for a few, add those near or
    inside the margin, and repeat until none that was left out is inside.
    """
    working = np.zeros(A.shape[1], dtype=bool)
    for side in np.flatnonzero(A[0] > 0), np.flatnonzero(A[0] < 0):
        working[side[:: 1 + len(side) // _FIRST_SAMPLES]] = True
    while True:
        z = _interior_point(A.compress(working, axis=1), C, tol)
        margins = z @ A
        if working[margins < 1].all():
            return z
        working |= margins < 1.5


def _interior_point(A: np.ndarray, C: float, tol: float) -> np.ndarray:
    """Mehrotra's method for `_widest_margin`'s problem, as z · a + ξ − s = 1 with s, ξ ≥ 0.

    The multipliers of s and ξ are α and C − α. A step solves one system as small as z.
    """
    penalty = np.minimum(np.arange(len(A)), 1.0)
    z, count = np.zeros(len(A)), A.shape[1]
    slacks, multipliers = np.repeat([[1.0], [2.0]], count, axis=1), np.full((2, count), C / 2)
    scaled = np.empty_like(A)
    for _ in range(_MOST_ITERATIONS):
        gap = np.vdot(slacks, multipliers)
        if gap < tol * (penalty @ z**2 / 2 + C * slacks[1].sum()):
            break
        inverse = 1 / multipliers
        ratios = slacks * inverse
        weights = 1 / (ratios[0] + ratios[1])
        np.multiply(A, np.sqrt(weights), out=scaled)
        system = scaled @ scaled.T + np.diag(penalty)
        # The predictor aims at slack × multiplier = 0, the corrector at what proved reachable.
        aims = -slacks
        for corrector in (False, True):
            pull = weights * (aims[0] - aims[1])
            dz = np.linalg.lstsq(system, A @ (multipliers[0] + pull) - penalty * z, rcond=1e-16)[0]
            d_multipliers = (pull - weights * (dz @ A)) * [[1], [-1]]
            d_slacks = aims - ratios * d_multipliers
            fastest = -min((d_slacks / slacks).min(), (d_multipliers * inverse).min())
            length = 1 / max(1, fastest / 0.995)
            if not corrector:
                crossed = d_slacks * d_multipliers
                reachable = 1 - length + length**2 * crossed.sum() / gap
                aims = (reachable**3 * gap / (2 * count) - crossed) * inverse - slacks
        z += length * dz
        slacks += length * d_slacks
        multipliers += length * d_multipliers
    return z
