"""Statistics of the histogram p(g) of each pixel's window. Each returns (pixels, 1).

The histogram has `bins` levels g, evenly spaced from 0 to 1; a pixel counts for the nearest.
"""

from typing import Annotated

import numba
import numpy as np
from scipy.special import entr

from grainlab.checks import Count, Rule, Window, checked
from grainlab.denoising.features.direct import mean, std
from grainlab.denoising.windows import mirrored

Bins = Annotated[Count, Rule("from 2 to 65536", lambda bins: 2 <= bins <= 65536)]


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
    return np.rint(image * (bins - 1))


def _shares(size: int) -> np.ndarray:
    """Every value that p(g) can take, by the number of pixels in the bin."""
    return np.arange(size**2 + 1) / size**2


def _sum_over_bins(image: np.ndarray, size: int, bins: int, terms: np.ndarray) -> np.ndarray:
    levels = mirrored(_levels(image, bins), size).astype(np.int64, order="C").clip(0, bins - 1)
    return _add_terms(levels.astype(np.uint16), size, bins, terms).reshape(-1, 1)


@numba.njit(cache=True, nogil=True)
def _add_terms(levels: np.ndarray, size: int, bins: int, terms: np.ndarray) -> np.ndarray:
    """Count each window, then add its bins' terms while emptying them; an empty bin adds 0."""
    sums = np.empty((levels.shape[0] - size + 1, levels.shape[1] - size + 1))
    counts = np.zeros(bins, dtype=np.uint32)
    for y in range(sums.shape[0]):
        for x in range(sums.shape[1]):
            for i in range(size):
                for j in range(size):
                    counts[levels[y + i, x + j]] += 1
            total = 0.0
            for i in range(size):
                for j in range(size):
                    level = levels[y + i, x + j]
                    total += terms[counts[level]]
                    counts[level] = 0
            sums[y, x] = total
    return sums
