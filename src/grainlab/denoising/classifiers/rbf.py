"""A radial basis function network whose centres are chosen greedily (section 7.2)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches

from grainlab.checks import Count, Positive
from grainlab.denoising.classifiers.tables import (
    GAUSSIAN_UNIT,
    best_class,
    queries,
    targets,
    training_set,
)

_SAMPLES_AT_ONCE = 1024


@dataclass(kw_only=True, eq=False, repr=False)
class RBF(ClassifierMixin, BaseEstimator):
    """Gaussian units centred on samples, and a linear output fitted by least squares.

    Parameters
    ----------
    spread : float
        The distance at which a unit answers ½.
    max_centres : int
        Memory grows as samples × centres.
    tol : float
        Each new centre is the sample that those before it explain worst (pivoted Cholesky). None
        is added once the unexplained part of every sample's unit is below `tol`.
    ridge : float
        A penalty on the output's kernel norm. Raise it if a small table is overfitted.

    Attributes
    ----------
    centres_ : ndarray of shape (centres, features)
    coef_ : ndarray of shape (outputs, centres)
    intercept_ : ndarray of shape (outputs,)

    Examples
    --------
    >>> RBF(spread=2).fit([[0], [1], [2], [3]], [0, 1, 1, 0]).predict([[0.1], [1.5]])
    array([0, 1])
    """

    spread: Positive = 6.9
    max_centres: Count = 500
    tol: Positive = 1e-10
    ridge: Positive = 1e-8

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Choose the centres, then fit the output to the class indicators."""
        X, self.classes_, labels = training_set(self, X, y)
        factor, chosen = self._factorise(X)
        triangle = factor[:, chosen]
        # The factor's rows span the same functions as the units, and are far better conditioned.
        wanted, means = targets(labels, len(self.classes_)), factor.mean(axis=1)
        factor -= means[:, None]
        gram = factor @ factor.T + self.ridge * np.eye(len(factor))
        weights = np.linalg.solve(gram, factor @ (wanted.T - wanted.mean(axis=1)))
        self.centres_ = X[chosen]
        self.coef_ = solve_triangular(triangle, weights).T
        self.intercept_ = wanted.mean(axis=1) - means @ weights
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class with the largest output; with two classes, the one output is cut at 0.5."""
        X = queries(self, X)
        batches = gen_batches(len(X), _SAMPLES_AT_ONCE)
        sums = np.hstack([self.coef_ @ self._units(self.centres_, X[part]) for part in batches])
        return self.classes_[best_class(sums + self.intercept_[:, None])]

    def _units(self, centres: np.ndarray, X: np.ndarray) -> np.ndarray:
        exponents = cdist(centres, X, "sqeuclidean")
        exponents *= -((GAUSSIAN_UNIT / self.spread) ** 2)
        return np.exp(exponents, out=exponents)

    def _factorise(self, X: np.ndarray) -> tuple[np.ndarray, list[int]]:
        """F of (centres, samples) with FᵀF close to the kernel matrix, and the centres' rows."""
        # Rows that are never reached are never touched, and take no memory.
        factor = np.empty((min(self.max_centres, len(X)), len(X)))
        unexplained, chosen = np.ones(len(X)), []
        for count, row in enumerate(factor):
            pivot = int(unexplained.argmax())
            if count and unexplained[pivot] < max(self.tol, 1e-14):
                break
            row[:] = self._units(X[[pivot]], X)[0] - factor[:count, pivot] @ factor[:count]
            row /= np.sqrt(unexplained[pivot])
            unexplained -= np.square(row)
            chosen.append(pivot)
        return factor[: len(chosen)], chosen
