"""Statistics of the histogram p(g) of each pixel's window. Each returns (pixels, 1).

The histogram has `bins` levels g, evenly spaced from 0 to 1; a pixel counts for the nearest.
"""

from typing import Annotated

import numba
import numpy as np
from scipy.special import entr

from grainlab.checks import Count, Rule, Window, checked
from grainlab.denoising.features.direct import mean, std

Bins = Annotated[Count, Rule("from 2 to 65536", lambda bins: 2 <= bins <= 65536)]

_UNIT = 2.0**56  # Sums are kept as integers, so that sliding gathers no rounding error.


@checked
def hist_mean(image: np.ndarray, *, size: Window = 3, bins: Bins = 256) -> np.ndarray:
    """Σ g p(g). With 256 bins, an 8-bit image gives the window's plain mean."""
    return mean(_levels(image, bins), size=size) / (bins - 1)


@checked
def hist_std(image: np.ndarray, *, size: Window = 3, bins: Bins = 256) -> np.ndarray:
    """√(Σ (g − mean)² p(g))."""
    return std(_levels(image, bins), size=size) / (bins - 1)


@checked
def hist_energy(image: np.ndarray, *, size: Window = 3, bins: Bins = 256) -> np.ndarray:
    """Σ p(g)², which is 1 for a flat window."""
    return _sum_over_bins(image, size, bins, np.square(_shares(size)))


@checked
def hist_entropy(image: np.ndarray, *, size: Window = 3, bins: Bins = 256) -> np.ndarray:
    """−Σ p(g) log₂ p(g), which is 0 for a flat window.

    Examples
    --------
    >>> hist_entropy(np.arange(9).reshape(3, 3) / 8)[4].round(3)  # Nine levels: log₂ 9 bits.
    array([3.17])
    """
    return _sum_over_bins(image, size, bins, entr(_shares(size)) / np.log(2))


def _levels(image: np.ndarray, bins: int) -> np.ndarray:
    scaled = image * (bins - 1.0)
    return np.rint(scaled, out=scaled)


def _shares(size: int) -> np.ndarray:
    """Every value that p(g) can take, by the number of pixels in the bin."""
    return np.arange(size**2 + 1) / size**2


def _sum_over_bins(image: np.ndarray, size: int, bins: int, terms: np.ndarray) -> np.ndarray:
    levels = np.minimum(_levels(image, bins).astype(np.uint16, order="C"), bins - 1)
    padded = np.ascontiguousarray(np.pad(levels, size // 2, mode="symmetric"))
    steps = np.diff(np.rint(terms * _UNIT).astype(np.int64))
    return _add_terms(padded, size, bins, steps).reshape(-1, 1)


@numba.njit(cache=True, nogil=True)
def _add_terms(levels: np.ndarray, size: int, bins: int, steps: np.ndarray) -> np.ndarray:
    """Slide a histogram along each row. A bin that grows from n pixels adds ``steps[n]``."""
    width = levels.shape[1]
    sums = np.empty((len(levels) - size + 1, width - size + 1))
    counts = np.zeros(bins, dtype=np.uint32)
    for y in range(len(sums)):
        total = 0
        # The window starts and ends outside the row, so it leaves the histogram empty.
        for x in range(width + size):
            for i in range(size if x >= size else 0):
                level = levels[y + i, x - size]
                counts[level] -= 1
                total -= steps[counts[level]]
            for i in range(size if x < width else 0):
                level = levels[y + i, x]
                total += steps[counts[level]]
                counts[level] += 1
            if size - 1 <= x < width:
                sums[y, x - size + 1] = total / _UNIT
    return sums
