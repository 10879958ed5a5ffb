"""The classifiers beside their usual implementations, on all 65,536 pixels of a photograph.

The features are the paper's, the norm and median of the 3×3 window. Half of the pixels are
corrupt: at low densities the SVM's answer is to flag nothing, which is too easy to find.
"""

from collections.abc import Iterator

import numpy as np
from harness import Comparison, seconds
from minisom import MiniSom
from skfuzzy import cmeans
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from wide.peers.learners import parzen

from grainlab.denoising import features
from grainlab.denoising.classifiers import FCM, KNN, PNN, SVM, TASOM, ChSOM
from grainlab.images.bundled import BUNDLED
from grainlab.noise import salt_pepper

MINISOM_STEPS = 20_000
SVC_SAMPLE = 4096
DIRECT_SAMPLE = 2048
FCM_ITERATIONS = 20


def pixels(name: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    noisy, mask = salt_pepper(BUNDLED[name](), density=0.5, rng=rng)
    return np.hstack([features.norm(noisy), features.median(noisy)]), mask.ravel().astype(int)


def maps(X: np.ndarray, y: np.ndarray) -> Iterator[Comparison]:
    for job, ours, peer in [
        ("SOM training, 5×8 hexagonal", ChSOM(), MiniSom(5, 8, 2, topology="hexagonal")),
        ("TASOM training, up to 100 neurons", TASOM(), MiniSom(1, 100, 2)),
    ]:
        ours.set_params(random_state=0)
        steps = ours.epochs * len(X)
        sample_s = seconds(lambda peer=peer: peer.train(X, MINISOM_STEPS, random_order=True))
        yield Comparison(
            f"{job}, {steps:,} steps",
            seconds(lambda ours=ours: ours.fit(X, y)),
            "MiniSom",
            sample_s * steps / MINISOM_STEPS,
            100,
            f"peer scaled up from {MINISOM_STEPS:,} steps",
        )


def svm(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> Comparison:
    stride = len(X) // SVC_SAMPLE
    peer = make_pipeline(StandardScaler(), SVC(kernel="poly", degree=2, gamma=1, coef0=1))
    sample_s = seconds(
        lambda: peer.fit(X[::stride], y[::stride]).predict(queries[::stride]), repeats=1
    )
    return Comparison(
        "SVM, fit and predict",
        seconds(lambda: SVM().fit(X, y).predict(queries)),
        "scikit-learn SVC",
        sample_s * stride**2,
        30,
        f"peer scaled up quadratically from {SVC_SAMPLE:,} pixels",
    )


def pnn(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> Comparison:
    stride = len(queries) // DIRECT_SAMPLE
    return Comparison(
        "PNN, fit and predict",
        seconds(lambda: PNN().fit(X, y).predict(queries)),
        "direct sum in NumPy",
        seconds(lambda: parzen(X, y, queries[::stride]), repeats=2) * stride,
        200,
        f"peer scaled up from {DIRECT_SAMPLE:,} test pixels",
    )


def fcm(X: np.ndarray, y: np.ndarray) -> Comparison:
    ours = FCM(max_iter=FCM_ITERATIONS, tol=0, random_state=0)
    ours_s = seconds(lambda: ours.fit(X, y))
    return Comparison(
        f"FCM classifier, {ours.n_iter_} iterations",
        ours_s,
        "scikit-fuzzy",
        seconds(lambda: cmeans(X.T, 2, 2, error=0, maxiter=ours.n_iter_, seed=0)),
        5,
    )


def knn(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> Comparison:
    return Comparison(
        "KNN, fit and predict",
        seconds(lambda: KNN().fit(X, y).predict(queries)),
        "scikit-learn",
        seconds(lambda: KNeighborsClassifier(3).fit(X, y).predict(queries)),
        2,
    )


def comparisons() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    (X, y), (queries, _) = pixels("camera", rng), pixels("astronaut", rng)
    yield from maps(X, y)
    yield svm(X, y, queries)
    yield pnn(X, y, queries)
    yield fcm(X, y)
    yield knn(X, y, queries)
