"""The adaptive median filter (Hwang and Haddad, 1995), as a detector and a filter.

A window grows until its median lies strictly between its least and greatest values. A pixel
that does not is replaced by that median, as is one whose window never settles.
"""

import numba
import numpy as np

from grainlab.checks import Window, checked
from grainlab.denoising.filters.neighbours import fill_from_unmasked
from grainlab.windows import mirrored


@checked
def detect(image: np.ndarray, *, max_size: Window = 39) -> np.ndarray:
    """Flag the pixels that the adaptive median replaces."""
    padded = np.ascontiguousarray(mirrored(image, max_size))
    return _settle(padded, max_size // 2, np.ones(image.shape, bool))[1]


@checked
def repair(image: np.ndarray, mask: np.ndarray, *, max_size: Window = 39) -> np.ndarray:
    """Replace each masked pixel by the median of its settled window."""
    padded = np.ascontiguousarray(mirrored(image, max_size))
    sizes, _ = _settle(padded, max_size // 2, np.array(mask, order="C"))
    sizes *= mask
    return fill_from_unmasked(image, np.zeros(image.shape, bool), sizes, max(sizes.max(), 1))[0]


@numba.njit(cache=True, nogil=True)
def _settle(padded: np.ndarray, reach: int, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each `wanted` pixel's final window size, and whether the pixel is an impulse.

    The median is an extreme exactly when over half the window is, so counting replaces sorting.
    """
    shape = (padded.shape[0] - 2 * reach, padded.shape[1] - 2 * reach)
    sizes, impulse = np.full(shape, 2 * reach + 1, np.int32), np.ones(shape, np.bool_)
    for row, column in np.ndindex(shape):
        if not wanted[row, column]:
            continue
        y, x = row + reach, column + reach
        low = high = padded[y, x]
        lows = highs = 1
        for radius in range(1, reach + 1):
            for dy in range(-radius, radius + 1):
                for dx in range(-radius, radius + 1, 1 if abs(dy) == radius else 2 * radius):
                    value = padded[y + dy, x + dx]
                    lows = 1 if value < low else lows + (value == low)
                    highs = 1 if value > high else highs + (value == high)
                    low, high = min(low, value), max(high, value)
            if 2 * max(lows, highs) < (2 * radius + 1) ** 2:
                sizes[row, column] = 2 * radius + 1
                impulse[row, column] = not low < padded[y, x] < high
                break
    return sizes, impulse
