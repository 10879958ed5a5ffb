"""Peers of the classifiers that learn. Each takes samples, their labels and the queries."""

from collections.abc import Callable
from functools import partial

import numpy as np
from minisom import MiniSom
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from skfuzzy import cmeans
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, LinearSVC

from wide.peers.peer import Peer

_UNIT = 0.8326
_DISTANCES_AT_ONCE = 2**17


def parzen(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """PNN's direct sum."""
    sums, signs = [], 2.0 * y - 1
    for rows in np.array_split(queries, max(len(queries) * len(X) // _DISTANCES_AT_ONCE, 1)):
        exponents = cdist(rows, X, "sqeuclidean")
        exponents *= -((_UNIT / 0.05) ** 2)
        # Without the floor, underflow would slow `exp` down and flatter our ratio.
        sums.append(np.exp(exponents.clip(-700, None, out=exponents), out=exponents) @ signs)
    return np.concatenate(sums) > 0


def _pipeline(*steps: object) -> Callable[..., np.ndarray]:
    return lambda X, y, queries: make_pipeline(*steps).fit(X, y).predict(queries)


def _one_epoch(X: np.ndarray, shape: tuple[int, int], topology: str) -> np.ndarray:
    som = MiniSom(*shape, X.shape[1], topology=topology, random_seed=0)
    som.random_weights_init(X)
    som.train(X, len(X), random_order=True)
    return som.get_weights().reshape(-1, X.shape[1])


def _map_per_class(
    shape: tuple[int, int], topology: str, X: np.ndarray, y: np.ndarray, queries: np.ndarray
) -> np.ndarray:
    maps = [_one_epoch(X[y == label], shape, topology) for label in (0, 1)]
    return pairwise_distances_argmin(queries, np.vstack(maps)) >= len(maps[0])


def _two_clusters(find: Callable, X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    centres = find(X)
    clusters = cdist(X, centres).argmin(axis=1)
    shares = np.bincount(clusters, y, 2) / np.bincount(clusters, minlength=2).clip(1)
    return cdist(queries, centres).argmin(axis=1) == shares.argmax()


def _fuzzy_centres(X: np.ndarray) -> np.ndarray:
    # Its test is on the norm of all changes, so our tolerance is scaled to their number.
    return cmeans(X.T, 2, 2, 1e-5 * np.sqrt(2 * len(X)), 300, seed=0)[0]


_CHAINS = Peer(
    "MiniSom, 100 neurons, from 1 of 10 epochs",
    partial(_map_per_class, (1, 100), "rectangular"),
    "other",
    times=10,
)
CLASSIFIERS = dict.fromkeys(("tasom", "tw", "twp"), (_CHAINS,)) | {
    "chsom": [
        Peer(
            "MiniSom, from 1 of 100 epochs",
            partial(_map_per_class, (5, 8), "hexagonal"),
            "other",
            times=100,
        )
    ],
    "fcm": [Peer("scikit-fuzzy", partial(_two_clusters, _fuzzy_centres))],
    "knn": [
        Peer("scikit-learn", _pipeline(KNeighborsClassifier(3))),
        Peer("SciPy", lambda X, y, queries: y[KDTree(X).query(queries, 3)[1]].sum(axis=1) > 1),
    ],
    "mlp": [
        Peer(
            "scikit-learn, L-BFGS",
            _pipeline(
                StandardScaler(),
                MLPClassifier((6,), "tanh", solver="lbfgs", max_iter=100, random_state=0),
            ),
            "other",
        )
    ],
    "nsom": [
        Peer(
            "MiniSom, from 1 of 100 epochs",
            partial(_two_clusters, partial(_one_epoch, shape=(1, 2), topology="rectangular")),
            "other",
            times=100,
        )
    ],
    "pnn": [Peer("NumPy, direct sum", parzen, growth=2)],
    "rbf": [
        Peer(
            "scikit-learn, Nyström with 32 centres",
            _pipeline(
                Nystroem(gamma=(_UNIT / 6.9) ** 2, n_components=32, random_state=0),
                RidgeClassifier(1e-8),
            ),
            "other",
        )
    ],
    "svm": [
        Peer(
            "scikit-learn SVC",
            _pipeline(StandardScaler(), SVC(kernel="poly", degree=2, gamma=1, coef0=1)),
            growth=2,
        ),
        Peer(
            "scikit-learn LinearSVC on quadratic terms",
            _pipeline(
                StandardScaler(), PolynomialFeatures(2), LinearSVC(loss="hinge", random_state=0)
            ),
        ),
    ],
}
