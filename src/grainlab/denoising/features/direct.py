"""Statistics of the values in each pixel's window. Each returns an array of (pixels, 1)."""

import numpy as np

from grainlab.checks import Window, checked
from grainlab.windows.arithmetic import greater, log
from grainlab.windows.borders import narrowest
from grainlab.windows.compiled import step
from grainlab.windows.formula import Formula, square, value
from grainlab.windows.ranks import rank_mean, window_median
from grainlab.windows.statistics import window_deviation, window_mean, window_variance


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
    return window_variance(image, size).reshape(-1, 1)


@checked
def std(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """The window's population standard deviation."""
    return window_deviation(image, size).reshape(-1, 1)


@checked
def energy(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Σ x² over the window."""
    return _ENERGY(image, size, parameter=size**2).reshape(-1, 1)


@step
def _energy(x: float, mean_square: float, _: float, n: float) -> float:
    return n * mean_square


_ENERGY = Formula(_energy, (square,))


@checked
def norm(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """The window's Euclidean norm, √(Σ x²).

    Examples
    --------
    >>> norm(np.full((1, 2), 0.5))
    array([[1.5],
           [1.5]])
    """
    return _NORM(image, size, parameter=size**2).reshape(-1, 1)


@step
def _norm(x: float, mean_square: float, _: float, n: float) -> float:
    return np.sqrt(n * mean_square)


_NORM = Formula(_norm, (square,))


@checked
def entropy(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """−Σ p log₂ p, where p is each pixel's share of the window's sum; 0 for a black window."""
    return _ENTROPY(image, size, parameter=size**2).reshape(-1, 1)


@step
def _x_log_x(x: float, _: float) -> float:
    return x * greater(log(x), -1e3)


@step
def _entropy(x: float, mean: float, mean_x_log_x: float, n: float) -> float:
    return (log(n * mean) - mean_x_log_x / mean) * (1 / np.log(2)) if mean > 1e-300 else 0.0


_ENTROPY = Formula(_entropy, (value, _x_log_x))


@checked
def centre(image: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Three features that tell the centre of a window from the rest, as (pixels, 3).

    They are the pixel's value, its distance from the window's median, and the mean of its four
    smallest absolute differences from its neighbours.
    """
    # Mirrored about the edge pixel, so that an impulse on the border is not its own neighbour.
    values, scale = narrowest(image)
    padded = np.pad(values, size // 2, mode="reflect")
    # Rank 0 is the centre's difference from itself, and all that a 1×1 window has.
    ranks = range(1, 5) if size > 1 else range(1)
    closest = rank_mean(padded, size, ranks, from_centre=True, scale=scale)
    columns = image, np.abs(image - window_median(image, size)), closest
    return np.stack(columns, axis=-1).reshape(-1, 3)
