"""The plain statistics of a window. Each is called as ``statistic(image, size, mask=None)``."""

import functools

import numpy as np

from grainlab.windows.arithmetic import greater
from grainlab.windows.compiled import step
from grainlab.windows.formula import Formula, greatest, least, square, value


@step
def variance(_: float, mean: float, mean_square: float, __: float) -> float:
    """The population variance, from the averages of `MOMENTS`."""
    return greater(0.0, mean_square - mean * mean)


@step
def deviation(x: float, mean: float, mean_square: float, p: float) -> float:
    """The population standard deviation, from the averages of `MOMENTS`."""
    return np.sqrt(variance(x, mean, mean_square, p))


MOMENTS = (value, square)

window_mean = Formula()
window_min = Formula(folds=(least,))
window_max = Formula(folds=(greatest,))
window_variance = Formula(variance, MOMENTS)
window_deviation = Formula(deviation, MOMENTS)


def correlate(image: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Weighted window sums, with the weights ``outer(down, across)``; both have one odd length."""
    return window_mean(image, len(down), weights=np.array([down, across]))


@functools.lru_cache(maxsize=32)
def gaussian_weights(size: int, sigma: float, dtype: type = np.float64) -> np.ndarray:
    """The `weights` of a `Formula` for a Gaussian average; `sigma` is in pixels."""
    bell = np.exp(-0.5 * np.square((np.arange(size) - size // 2) / sigma))
    return np.tile(bell / bell.sum(), (2, 1)).astype(dtype)
