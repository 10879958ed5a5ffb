"""The adaptive filters, which shrink a pixel towards its window's mean m.

With v the window's variance and ν that of the noise: x − min(1, ν / v) · (x − m).
"""

import numpy as np

from grainlab.checks import NonNegative, Window, checked
from grainlab.windows import blend, window_moments

_TINY = float(np.finfo(float).tiny)


@checked
def wiener(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Shrink masked pixels, taking the mean of all windows' variances as the noise's."""
    mean, variance = window_moments(image, size)
    return _shrink(image, mask, mean, variance, variance.mean())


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
    mean, variance = window_moments(image, size)
    noise = float(np.median(variance)) if noise_variance is None else noise_variance
    return _shrink(image, mask, mean, variance, noise)


def _shrink(
    image: np.ndarray, mask: np.ndarray, mean: np.ndarray, variance: np.ndarray, noise: float
) -> np.ndarray:
    """Works in the memory of `mean` and `variance`."""
    np.maximum(variance, max(noise, _TINY), out=variance)
    mean -= image
    mean *= np.divide(noise, variance, out=variance)
    mean += image
    return blend(mean, image, mask)
