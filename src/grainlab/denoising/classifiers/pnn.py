"""The probabilistic neural network (section 7.3)."""

from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Self

import numpy as np
from scipy import ndimage
from sklearn.base import BaseEstimator, ClassifierMixin

from grainlab.checks import Positive
from grainlab.denoising.classifiers.parzen_tree import ParzenTree
from grainlab.denoising.classifiers.tables import GAUSSIAN_UNIT, queries, training_set

# Samples are scaled so that a unit is exp(−distance²), a Gaussian of variance ½.
_CELL = 0.14
_MARGIN = 32  # Cells; a unit is below 1e-8 there.
_CELLS_PER_SAMPLE = 16


@dataclass(kw_only=True, eq=False, repr=False)
class PNN(ClassifierMixin, BaseEstimator):
    """The class whose samples give the largest Σ exp(−(0.8326 · distance / spread)²).

    The sums are rarely needed in full. Where a grid over the samples is small, as with two
    features, they are read from it. Close calls, and all other tables, go to a k-d tree that
    narrows bounds on the sums until one class is certain to lead.

    Parameters
    ----------
    spread : float
        The distance at which a sample's unit answers ½. Towards 0, the nearest sample decides.

    Examples
    --------
    >>> X, y = [[0.0], [0.5], [0.6], [0.7]], [0, 1, 1, 1]
    >>> [PNN(spread=spread).fit(X, y).predict([[0.2]]).item() for spread in (0.05, 1)]
    [0, 1]
    """

    spread: Positive = 0.05

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Arrange each class's samples for fast sums."""
        X, self.classes_, labels = training_set(self, X, y)
        low, high = np.array([(column.min(), column.max()) for column in X.T]).T
        self.origin_ = low
        points = self._scaled(X)
        groups = [points.compress(labels == label, axis=0) for label in range(len(self.classes_))]
        shape = np.ceil(self._scaled(high) / _CELL) + 2 * _MARGIN + 1
        small = np.log(shape).sum() < np.log(_CELLS_PER_SAMPLE * len(X))
        self.grids_ = [_sums_on_grid(group, shape.astype(int)) for group in groups] if small else []
        # Close calls add up most nearby terms anyway, so a grid's tree need not be deep.
        self.tree_ = ParzenTree(groups, leaf_size=max(512, len(X) // 64) if small else 16)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class with the largest sum."""
        points = self._scaled(queries(self, X))
        labels, unsure = np.zeros(len(points), dtype=np.intp), np.ones(len(points), dtype=bool)
        if self.grids_:
            labels, unsure = _read_grids(self.grids_, points)
        labels[unsure] = self.tree_.leaders(points[unsure])
        return self.classes_[labels]

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return (X - self.origin_) * (GAUSSIAN_UNIT / self.spread)


def _in_cells(points: np.ndarray) -> np.ndarray:
    """Grid coordinates, as (features, points)."""
    return np.ascontiguousarray(points.T) / _CELL + _MARGIN


def _sums_on_grid(points: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Quadratic-spline coefficients of the points' sum of units.

    A quadratic spline blurs by a variance of ¼ cell² wherever a point lies in its cell. Points
    are spread with one and sums read with another, so the Gaussian between is narrower by both.
    """
    position = _in_cells(points)
    cell = np.rint(position).astype(np.intp)
    offset = position - cell
    shares = (0.5 - offset) ** 2 / 2, 0.75 - offset**2, (0.5 + offset) ** 2 / 2
    grid, corner = np.zeros(shape.prod()), np.ravel_multi_index(tuple(cell - 1), shape)
    for steps in product(range(3), repeat=len(shape)):
        weights = reduce(np.multiply, (shares[step][axis] for axis, step in enumerate(steps)))
        np.add.at(grid, corner + np.ravel_multi_index(steps, shape), weights)
    sigma = np.sqrt(0.5 / _CELL**2 - 0.5)
    blurred = ndimage.gaussian_filter(grid.reshape(shape), sigma, mode="constant", radius=_MARGIN)
    return blurred * (np.sqrt(np.pi) / _CELL) ** len(shape)


def _read_grids(grids: list[np.ndarray], points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leading class at each point, and whether its lead is within the grid's error."""
    position = _in_cells(points)
    sums = np.array([ndimage.map_coordinates(g, position, order=2, prefilter=False) for g in grids])
    close = sums >= sums.max(axis=0) * (1 - 3e-4) - 1e-3
    return sums.argmax(axis=0), close.sum(axis=0) > 1
