"""Sums over a pixel's neighbours, samples of an image, and allowances for chance."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from grainlab.denoising.blind import fitted

BAND = 16
FEWEST = 4  # Pixels. A smaller count is within two standard deviations of zero.
_PERIOD = 8  # Dots of a halftone that lie further apart are as wide as true points.
QUARTILE = 0.6745  # Of the standard normal distribution.


def around(plane: np.ndarray, height: int, width: int | None = None) -> np.ndarray:
    """The sum of each window without its centre. A boolean plane is counted in 8 bits."""
    plane = plane.view(np.uint8) if plane.dtype == bool else plane
    rows, columns, width = *plane.shape, width or height
    total = np.pad(plane, [(height // 2,) * 2, (width // 2,) * 2], "reflect")
    total = functools.reduce(np.add, (total[k : k + rows] for k in range(height)))
    return functools.reduce(np.add, (total[:, k : k + columns] for k in range(width))) - plane


def beside(plane: np.ndarray) -> list[np.ndarray]:
    """The four pixels beside each pixel."""
    padded = np.pad(plane, 1, "reflect")
    return [padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]


def bands(plane: np.ndarray, pixels: float = 2**16) -> np.ndarray:
    """Evenly spaced bands of rows, with at least so many pixels if the plane has them.

    The default measures a share of 1% to within 4% of itself.
    """
    return plane[np.arange(len(plane)) // BAND % max(plane.size // pixels, 1) == 0]


def quantile(values: np.ndarray, share: float) -> float:
    """The value with this share of the others below it. Sorting is quicker than `np.quantile`."""
    return float(np.sort(values, axis=None)[int(share * (values.size - 1) + 1 / 2)])


def deviation(values: np.ndarray) -> float:
    """The standard deviation of centred normal values, unmoved by outliers."""
    return quantile(np.abs(values), 1 / 2) / QUARTILE if values.size else 0.0


def at_most[Counts: (float, np.ndarray)](count: Counts) -> Counts:
    """The highest mean that a Poisson count leaves plausible: two deviations above it."""
    return count + 2 * (count + 1) ** (1 / 2)


def on_lattice(residual: np.ndarray, places: np.ndarray, sharp: np.ndarray) -> np.ndarray:
    """The places that repeat on a square lattice, if many `sharp` ones do, as in a halftone."""
    windows = sliding_window_view(np.pad(residual, _PERIOD), (2 * _PERIOD + 1,) * 2)
    (y, x), heights = np.divmod(places, residual.shape[1]), residual.take(places)
    some = np.flatnonzero(sharp)[:: sharp.sum() // 2**8 + 1]
    counts = np.sum(windows[y[some], x[some]] / heights[some, None, None] > 1 / 3, axis=0)
    counts[_PERIOD - 1 : _PERIOD + 2, _PERIOD - 1 : _PERIOD + 2] = 0
    common = at_most(np.median(counts)) + fitted.LATTICE * some.size
    i, j = np.nonzero(np.minimum(counts, np.rot90(counts)) > common)
    return (windows[y[:, None], x[:, None], i, j] / heights[:, None] > 1 / 3).any(axis=1)
