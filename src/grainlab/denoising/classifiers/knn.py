"""The k-nearest-neighbour rule (section 7.4)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin

from grainlab.checks import Count
from grainlab.denoising.classifiers.tables import class_counts, distinct_rows, queries, training_set


@dataclass(kw_only=True, eq=False, repr=False)
class KNN(ClassifierMixin, BaseEstimator):
    """The majority class of the `k` nearest samples, by Euclidean distance.

    Equal samples are stored once, so flat regions of an image do not slow the search. Where only
    some of them fit among the k, those votes are shared in proportion to their classes.

    Examples
    --------
    >>> KNN().fit([[0], [1], [2], [9]], [0, 0, 1, 1]).predict([[2], [8]])
    array([0, 1])
    """

    k: Count = 3

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Store the samples in a k-d tree."""
        X, self.classes_, labels = training_set(self, X, y)
        rows, index = distinct_rows(X)
        self.counts_ = class_counts(index, labels, (len(rows), len(self.classes_)))
        self.tree_ = KDTree(rows, leafsize=16, compact_nodes=False, balanced_tree=False)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Each class's share of the votes, as (samples, classes)."""
        rows, index = distinct_rows(queries(self, X))
        _, neighbours = self.tree_.query(rows, range(1, min(self.k, self.tree_.n) + 1))
        votes, left = np.zeros((len(rows), len(self.classes_))), np.full(len(rows), self.k)
        for neighbour in neighbours.T:
            counts = self.counts_.take(neighbour, axis=0)
            size = np.einsum("ij->i", counts)
            cast = np.minimum(size, left)
            votes += counts * (cast / size)[:, None]
            left -= cast
        return (votes / (self.k - left)[:, None]).take(index, axis=0)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class with the most votes; the first of them in a tie."""
        votes = self.predict_proba(X)
        return self.classes_[votes.argmax(axis=1)]
