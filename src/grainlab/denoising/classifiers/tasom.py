"""The time-adaptive self-organising map as a classifier and as a clusterer."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import validate_data

from grainlab.checks import (
    Count,
    InputError,
    NonNegative,
    Positive,
    Rule,
    Share,
    check_arguments,
)
from grainlab.denoising.classifiers.kernels import MOST_NEURONS, Rules, nearest
from grainlab.denoising.classifiers.network import Growth, Network, gaps
from grainlab.denoising.classifiers.tables import Seed, draw_rows, queries, training_set


def _is_lattice(shape: Any) -> bool:
    sides = list(shape) if isinstance(shape, Sequence) else []
    whole = len(sides) == 2 and all(isinstance(side, Integral) and int(side) > 0 for side in sides)
    return whole and 2 <= sides[0] * sides[1] <= MOST_NEURONS


Neurons = Annotated[Count, Rule(f"from 2 to {MOST_NEURONS}", lambda n: 2 <= n <= MOST_NEURONS)]
Lattice = Annotated[tuple[int, int], Rule("[rows, columns] with two neurons or more", _is_lattice)]


@dataclass(kw_only=True, eq=False, repr=False)
class _Options(BaseEstimator):
    """The options of a network, and what both estimators do with them."""

    max_neurons: Neurons = 100
    initial_neurons: Neurons = 2
    k: Count = 100
    duw: Positive = 0.05
    dwd: NonNegative = 0.0005
    s_f: Positive = 0.5
    s_g: Positive = 0.5
    epochs: Count = 10
    alpha: Share = 0.1
    beta: Share = 0.1
    alpha_s: Share = 0.001
    beta_s: Share = 0.001
    reach: NonNegative = 0.02
    scale: Literal["uniform", "per_feature"] = "uniform"
    lattice: Lattice | None = None
    random_state: Seed = None

    def _new_network(self, X: np.ndarray, rng: np.random.Generator) -> Network:
        if self.lattice is None:
            return Network(draw_rows(X, min(self.initial_neurons, self.max_neurons), rng), X)
        rows, columns = self.lattice
        return Network(draw_rows(X, rows * columns, rng), X, int(columns))

    def _learn(self, network: Network, X: np.ndarray) -> None:
        constants = (float(getattr(self, name)) for name in Rules._fields[:-1])
        rules = Rules._make([*constants, self.scale == "uniform"])
        network.learn(X, rules, Growth(self.max_neurons, self.k, self.duw, self.dwd))

    def _trained_network(self, X: np.ndarray, rng: np.random.Generator) -> Network:
        network = self._new_network(X, rng)
        for _ in range(self.epochs):
            self._learn(network, X.take(rng.permutation(len(X)), axis=0))
        return network


class TASOM(ClassifierMixin, _Options):
    """One time-adaptive self-organising map per class; the nearest prototype gives the class.

    Every neuron adapts its own learning rate and neighbourhood to the samples it sees, so neither
    decays with time. The defaults are the paper's Table 2, and suit features of about unit range.

    Parameters
    ----------
    max_neurons, initial_neurons : int
        A chain starts with `initial_neurons` samples as weights and never exceeds `max_neurons`.
    k : int
        A chain of C neurons is revised after every k × C samples.
    duw, dwd : float
        Neighbours further apart than `duw` get a neuron between them; those within `dwd` merge.
    s_f, s_g : float
        Larger values lower the learning rates (equation 7) and the radii (equation 5).
    epochs : int
        Passes that `fit` makes over the samples, each in a new random order.
    alpha, beta, alpha_s, beta_s : float
        How fast the rates, the radii, the mean square and the mean follow the samples.
    reach : float
        The largest radius, as a share of the network's length. Use 1 for a well-ordered map.
    scale : {"uniform", "per_feature"}
        Measure distances in units of the total (equation 11) or each feature's (8) deviation.
    lattice : (int, int), optional
        Rows and columns of a fixed two-dimensional network, in place of the growing chain.
    random_state : int or generator, optional

    Attributes
    ----------
    classes_ : ndarray
    networks_ : dict
        The `Network` of each class seen so far, by its index in `classes_`.
    prototypes_ : ndarray of shape (neurons, features)
        The weights of all networks, without neurons that never won a sample.
    prototype_classes_ : ndarray of shape (neurons,)

    References
    ----------
    "Impulsive Noise Suppression Methods Based on Time Adaptive Self-Organizing Map", Energies
    16(4), 2034, 2023, sections 4 and 5. docs/fidelity.md lists the choices it leaves open.

    Examples
    --------
    >>> X, y = [[0.0], [0.1], [0.9], [1.0]], ["dark", "dark", "light", "light"]
    >>> TASOM(random_state=0).fit(X, y).predict([[0.2], [0.7]]).tolist()
    ['dark', 'light']
    """

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Train a new network on the samples of each class."""
        X, self.classes_, labels = training_set(self, X, y)
        self._rng = np.random.default_rng(self.random_state)
        self.networks_ = {
            label: self._trained_network(X[labels == label], self._rng)
            for label in range(len(self.classes_))
        }
        return self._collect_prototypes()

    def partial_fit(self, X: np.ndarray, y: np.ndarray, classes: np.ndarray | None = None) -> Self:
        """Continue training with one pass in the given order. The first call needs `classes`."""
        check_arguments(type(self), self.get_params())
        first = not hasattr(self, "networks_")
        X, y = validate_data(self, X, y, dtype=np.float64, reset=first)
        if first and classes is None:
            raise InputError("classes must be given on the first call to partial_fit")
        known = unique_labels(classes) if first else self.classes_
        for given in (y,) if classes is None else (y, classes):
            if not np.isin(unique_labels(given), known).all():
                raise InputError(f"the classes are {known}, got {unique_labels(given)}")
        if first:
            self.classes_, self.networks_ = known, {}
            self._rng = np.random.default_rng(self.random_state)
        labels = np.searchsorted(known, y)
        for label in np.unique(labels).tolist():
            samples = X[labels == label]
            if label not in self.networks_:
                self.networks_[label] = self._new_network(samples, self._rng)
            self._learn(self.networks_[label], samples)
        return self._collect_prototypes()

    def _collect_prototypes(self) -> Self:
        parts = {label: network.prototypes for label, network in sorted(self.networks_.items())}
        self.prototypes_ = np.concatenate(list(parts.values()))
        self.prototype_classes_ = self.classes_[list(parts)].repeat(list(map(len, parts.values())))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class of the nearest prototype, by unscaled Euclidean distance (equation 14)."""
        X = queries(self, X)
        return self.prototype_classes_[nearest(self.prototypes_, X)]


@dataclass(kw_only=True, eq=False, repr=False)
class TASOMClustering(ClusterMixin, _Options):
    """Clustering by one chain, cut at its idle neurons (section 5).

    The options are `TASOM`'s, with defaults that suit standardised features. The chain parts at
    a gap wider than `duw` where a neuron would win under 1/k of an average neuron's samples. A
    cluster that the chain leaves and comes back to counts twice. On a `lattice`, each neuron
    that is not idle is a cluster.

    Attributes
    ----------
    network_ : Network
    prototypes_ : ndarray of shape (neurons, features)
        The weights of the neurons that are not idle.
    prototype_labels_ : ndarray of shape (neurons,)
        The cluster of each, numbered along the chain.
    labels_ : ndarray of shape (samples,)
        The clusters of the samples last trained on.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(0, 0.1, (200, 2)) + np.repeat([[0], [3]], 100, axis=0)
    >>> np.bincount(TASOMClustering(random_state=0).fit_predict(X)).tolist()
    [100, 100]
    """

    k: Count = 10
    duw: Positive = 1.0

    def fit(self, X: np.ndarray, y: None = None) -> Self:
        """Train a new network and cut it into clusters."""
        check_arguments(type(self), self.get_params())
        X = validate_data(self, X, dtype=np.float64, order="C")
        rng = np.random.default_rng(self.random_state)
        self.network_ = self._trained_network(X, rng)
        self._recent = draw_rows(X, min(len(X), self.k * self.max_neurons), rng)
        return self._cut(X)

    def partial_fit(self, X: np.ndarray, y: None = None) -> Self:
        """Continue training with one pass in the given order, and cut the network anew."""
        check_arguments(type(self), self.get_params())
        first = not hasattr(self, "network_")
        X = validate_data(self, X, dtype=np.float64, order="C", reset=first)
        if first:
            self.network_ = self._new_network(X, np.random.default_rng(self.random_state))
            self._recent = X[:0]
        self._learn(self.network_, X)
        # One small batch cannot show which neurons are idle; the longest iteration's samples can.
        self._recent = np.concatenate([self._recent, X])[-self.k * self.max_neurons :].copy()
        return self._cut(X)

    def _cut(self, X: np.ndarray) -> Self:
        """Drop the idle neurons and number the stretches of the chain between them."""
        weights = self.network_.weights
        weights = self.prototypes_ = weights[~self._idle(weights)]
        ends = np.ones(len(weights) - 1, dtype=bool)
        if self.lattice is None:
            # Step 4 puts a neuron in each wide gap; the chain parts where that one would be idle.
            ends = gaps(weights) > self.duw
            middles = (weights[1:] + weights[:-1])[ends] / 2
            ends[ends.copy()] = self._idle(np.concatenate([weights, middles]))[len(weights) :]
        self.prototype_labels_ = np.concatenate([[0], np.cumsum(ends)])
        self.labels_ = self.prototype_labels_[nearest(weights, X)]
        return self

    def _idle(self, weights: np.ndarray) -> np.ndarray:
        """Which neurons win less than one sample in an iteration's K × C."""
        wins = np.bincount(nearest(weights, self._recent), minlength=len(weights))
        return wins * self.k * len(weights) < len(self._recent)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The cluster of the nearest prototype."""
        X = queries(self, X)
        return self.prototype_labels_[nearest(self.prototypes_, X)]
