"""The adaptive filters, which shrink a pixel towards its window's mean m.

With v the window's variance and ν that of the noise: x − min(1, ν / v) · (x − m).
"""

import numpy as np

from grainlab.checks import NonNegative, Window, checked
from grainlab.windows.arithmetic import greater
from grainlab.windows.compiled import step
from grainlab.windows.formula import Formula
from grainlab.windows.statistics import MOMENTS, variance, window_variance

_TINY = float(np.finfo(float).tiny)


@checked
def wiener(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Shrink masked pixels, taking the mean of all windows' variances as the noise's."""
    variances = window_variance(image, size)
    return _SHRINK(image, size, mask, variances.sum() / image.size, out=variances)


@checked
def mmse(
    image: np.ndarray,
    mask: np.ndarray,
    *,
    size: Window = 3,
    noise_variance: NonNegative | None = None,
) -> np.ndarray:
    """Shrink masked pixels for a known `noise_variance`, on the [0, 1] scale.

    Without one, the median of all windows' variances is used, which edges do not inflate.
    """
    if noise_variance is not None:
        return _SHRINK(image, size, mask, noise_variance)
    variances = window_variance(image, size)
    return _SHRINK(image, size, mask, _median(variances.ravel()), out=variances)


def _median(values: np.ndarray) -> float:
    """In place. `np.median` asks for several ranks, which rules out NumPy's vectorised search."""
    half = len(values) // 2
    values.partition(half)
    return (values[: len(values) - half].max() + values[half]) / 2


@step
def _shrink(x: float, mean: float, mean_square: float, noise: float) -> float:
    share = noise / greater(variance(x, mean, mean_square, noise), greater(noise, _TINY))
    return x - share * (x - mean)


_SHRINK = Formula(_shrink, MOMENTS)
