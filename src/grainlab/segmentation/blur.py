"""Gaussian smoothing in float32, for loops that need it many times."""

import functools

import numpy as np

from grainlab.windows.compiled import step
from grainlab.windows.formula import Formula


def blur(image: np.ndarray, sigma: float, *, hollow: bool = False) -> np.ndarray:
    """Smooth an image, mirrored at the border; `hollow` leaves each window's centre out.

    It equals `scipy.ndimage.gaussian_filter` with ``truncate=2.5``, but uses vector instructions.
    """
    weights = _weights(sigma)
    size = weights.shape[1]
    return _BLUR(image, size, None, weights[0, size // 2] ** 2 * hollow, weights=weights)


@functools.lru_cache(32)
def _weights(sigma: float) -> np.ndarray:
    radius = int(2.5 * sigma + 0.5)
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return np.tile(bell / bell.sum(), (2, 1)).astype(np.float32)


@step
def _without_centre(x: float, mean: float, _: float, centre: float) -> np.float32:
    return (mean - centre * x) * (np.float32(1) / (np.float32(1) - centre))


_BLUR = Formula(_without_centre, dtype=np.float32)
