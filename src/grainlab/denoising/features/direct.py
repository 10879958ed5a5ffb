"""Statistics of the values in each pixel's window. Each returns an array of (pixels, 1)."""

import numpy as np

from grainlab.checks import Window, checked
from grainlab.windows import (
    rank_mean,
    window_mean,
    window_median,
    window_moments,
    window_squares,
    window_sum,
)


@checked
def mean(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """The window's mean."""
    return window_mean(image, size).reshape(-1, 1)


@checked
def median(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """The window's median."""
    return window_median(image, size).reshape(-1, 1)


@checked
def variance(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """The window's population variance."""
    return window_moments(image, size)[1].reshape(-1, 1)


@checked
def std(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """The window's population standard deviation."""
    variances = variance(image, size=size)
    return np.sqrt(variances, out=variances)


@checked
def energy(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Σ x² over the window."""
    return window_squares(image, size).reshape(-1, 1)


@checked
def norm(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """The window's Euclidean norm, √(Σ x²).

    Examples
    --------
    >>> norm(np.full((1, 2), 0.5))
    array([[1.5],
           [1.5]])
    """
    energies = energy(image, size=size)
    return np.sqrt(energies, out=energies)


@checked
def entropy(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """−Σ p log₂ p, where p is each pixel's share of the window's sum; 0 for a black window."""
    total = window_sum(image, size)
    total[total == 0] = 1
    # The floor makes 0 log 0 equal 0, and unlike `scipy.special.entr`, `log2` is vectorised.
    terms = np.maximum(image, 1e-300, dtype=np.float64)
    np.log2(terms, out=terms)
    terms *= image
    bits = window_sum(terms, size)
    bits /= total
    return np.subtract(np.log2(total, out=total), bits, out=bits).reshape(-1, 1)


@checked
def centre(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Three features that tell the centre of a window from the rest, as (pixels, 3).

    They are the pixel's value, its distance from the window's median, and the mean of its four
    smallest absolute differences from its neighbours.
    """
    # Mirrored about the edge pixel, so that an impulse on the border is not its own neighbour.
    padded = np.pad(np.asarray(image, dtype=np.float64), size // 2, mode="reflect")
    # Rank 0 is the centre's difference from itself, and all that a 1×1 window has.
    closest = rank_mean(padded, size, range(1, 5) if size > 1 else range(1), from_centre=True)
    columns = image, np.abs(image - window_median(image, size)), closest
    return np.stack(columns, axis=-1).reshape(-1, 3)
