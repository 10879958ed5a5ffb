"""Statistics of the histogram p(g) of each pixel's window. Each returns (pixels, 1).

The histogram has `bins` levels g, evenly spaced from 0 to 1; a pixel counts for the nearest.
"""

import functools
from collections.abc import Callable
from typing import Annotated

import numpy as np
from scipy.special import entr

from grainlab.checks import Count, Rule, Window, checked
from grainlab.windows.arithmetic import greater, lesser
from grainlab.windows.borders import frozen, mirrored_indices
from grainlab.windows.compiled import at, kernel, step
from grainlab.windows.formula import Formula
from grainlab.windows.statistics import deviation

Bins = Annotated[Count, Rule("from 2 to 65536", lambda bins: 2 <= bins <= 65536)]

_UNIT = 2.0**56  # Sums are kept as integers, so that sliding gathers no rounding error.


@checked
def hist_mean(image: np.ndarray, *, size: Window = 3, bins: Bins = 256) -> np.ndarray:
    """Σ g p(g). With 256 bins, an 8-bit image gives the window's plain mean."""
    return _MEAN(image, size, parameter=bins - 1).reshape(-1, 1)


@checked
def hist_std(image: np.ndarray, *, size: Window = 3, bins: Bins = 256) -> np.ndarray:
    """√(Σ (g − mean)² p(g))."""
    return _DEVIATION(image, size, parameter=bins - 1).reshape(-1, 1)


@checked
def hist_energy(image: np.ndarray, *, size: Window = 3, bins: Bins = 256) -> np.ndarray:
    """Σ p(g)², which is 1 for a flat window."""
    return _sum_over_bins(image, size, bins, np.square)


@checked
def hist_entropy(image: np.ndarray, *, size: Window = 3, bins: Bins = 256) -> np.ndarray:
    """−Σ p(g) log₂ p(g), which is 0 for a flat window.

    Examples
    --------
    >>> hist_entropy(np.arange(9).reshape(3, 3) / 8)[4].round(3)  # Nine levels: log₂ 9 bits.
    array([3.17])
    """
    return _sum_over_bins(image, size, bins, _bits)


@step
def _level(x: float, top: float) -> float:
    return np.rint(x * top)


@step
def _squared_level(x: float, top: float) -> float:
    return _level(x, top) ** 2


@step
def _mean(x: float, mean: float, _: float, top: float) -> float:
    return mean * (1 / top)


@step
def _deviation(x: float, mean: float, mean_square: float, top: float) -> float:
    return deviation(x, mean, mean_square, top) * (1 / top)


_MEAN = Formula(_mean, (_level,))
_DEVIATION = Formula(_deviation, (_level, _squared_level))

Term = Callable[[np.ndarray], np.ndarray]


def _bits(shares: np.ndarray) -> np.ndarray:
    return entr(shares) / np.log(2)


@functools.lru_cache(maxsize=8)
def _steps(term: Term, size: int) -> np.ndarray:
    """What a bin adds to Σ term(p) as it grows from each number of pixels."""
    shares = np.arange(size**2 + 1) / size**2
    return np.diff(np.rint(term(shares) * _UNIT).astype(np.int64))


def _sum_over_bins(image: np.ndarray, size: int, bins: int, term: Term) -> np.ndarray:
    rows, columns = (mirrored_indices(length, size) for length in image.shape)
    sums = np.empty(image.shape)
    _add_terms(frozen(image, np.float64), rows, columns, bins, _steps(term, size), sums)
    return sums.reshape(-1, 1)


@kernel
def _add_terms(
    image: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    bins: int,
    steps: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Slide a histogram along each row. A bin that grows from n pixels adds ``steps[n]``."""
    size = len(rows) - len(image) + 1
    levels, counts = np.empty((len(columns), size), np.uint16), np.zeros(bins, np.uint32)
    ring = levels.ravel()
    for y in range(len(rows)):
        for x in range(len(columns)):
            level = _level(image[rows[y], columns[x]], bins - 1.0)
            levels[x, at(y % size)] = np.int32(lesser(greater(level, 0.0), bins - 1.0))
        if y < size - 1:
            continue
        # In `ring`, a window is a stretch of size² levels.
        total, result = 0, sums[y - size + 1]
        for entering in ring[: size**2]:
            total += steps[counts[entering]]
            counts[entering] += 1
        result[0] = total / _UNIT
        for x in range(1, len(result)):
            for k in range(at((x - 1) * size), at(x * size)):
                leaving, entering = ring[k], ring[k + at(size**2)]
                counts[leaving] -= 1
                total -= steps[counts[leaving]]
                total += steps[counts[entering]]
                counts[entering] += 1
            result[x] = total / _UNIT
        for leaving in ring[-(size**2) :]:
            counts[leaving] = 0
