"""The best split of a grey histogram."""

import numpy as np

_BINS = 256


def otsu_centres(
    values: np.ndarray, n_classes: int, *, weights: np.ndarray | None = None, power: float = 1.0
) -> np.ndarray:
    """The class means of Otsu's split, which has the least variance within classes.

    Dynamic programming finds it in time proportional to `n_classes`, where trying every set of
    thresholds takes time exponential in it. A `power` below 1, applied to the histogram, gives
    small classes more say.

    Examples
    --------
    >>> otsu_centres(np.array([0, 0.1, 0.5, 0.9, 1]), 3).round(2).tolist()
    [0.05, 0.5, 0.95]
    """
    limits = (np.float64(values.min()), np.float64(values.max()) + 1e-9)
    counts, edges = np.histogram(values.astype(float), _BINS, limits, weights=weights)
    # The floor leaves no class empty, however few bins are filled.
    counts = counts.astype(float) ** power + 1e-9
    mass = np.concatenate([[0], np.cumsum(counts)])
    moment = np.concatenate([[0], np.cumsum(counts * (edges[1:] + edges[:-1]) / 2)])
    # gain[j, i] is what a class made of bins i to j - 1 adds to the variance between classes.
    span = np.subtract.outer(mass, mass)
    gain = np.full(span.shape, -np.inf)
    np.divide(np.subtract.outer(moment, moment) ** 2, span, out=gain, where=span > 0)
    best, starts = gain[:, 0], []
    for _ in range(n_classes - 1):
        totals = gain + best
        best = totals.max(axis=1)
        starts.append(totals.argmax(axis=1))
    cuts = [_BINS]
    for start in reversed(starts):
        cuts.insert(0, start[cuts[0]])
    return np.diff(moment[[0, *cuts]]) / np.diff(mass[[0, *cuts]])


def class_medians(
    image: np.ndarray, labels: np.ndarray, used: np.ndarray, n_classes: int
) -> np.ndarray:
    """Each class's median over the `used` pixels. An empty class falls between its neighbours."""
    members = (image[used & (labels == k)] for k in range(n_classes))
    medians = {k: np.median(values) for k, values in enumerate(members) if values.size}
    medians = medians or {0: np.median(image)}
    return np.interp(range(n_classes), list(medians), list(medians.values()))
