"""Filters built on the order of a window's values."""

import numpy as np

from grainlab.checks import Natural, Window, checked
from grainlab.windows.arithmetic import greater, lesser
from grainlab.windows.borders import flags, frozen, mirrored_indices
from grainlab.windows.compiled import at, kernel, step
from grainlab.windows.formula import Formula, greatest, least
from grainlab.windows.ranks import window_median, window_rank_mean
from grainlab.windows.statistics import window_max, window_min


@checked
def median(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by the median of its window.

    Parameters
    ----------
    image : ndarray of shape (height, width)
        Values in [0, 1].
    mask : ndarray of bool, same shape
        The pixels to replace.
    size : int
        Side of the square window. Borders are mirrored.

    Examples
    --------
    >>> image = np.array([[0.2, 1.0, 0.4]])
    >>> median(image, image == 1)
    array([[0.2, 0.4, 0.4]])
    """
    return window_median(image, size, mask)


@checked
def alpha_trimmed(
    image: np.ndarray, mask: np.ndarray, *, size: Window = 3, trim: Natural | None = None
) -> np.ndarray:
    """Average the window without its `trim` lowest and `trim` highest values.

    For a window of n pixels, `trim` defaults to (n − 1) // 3. Trimming stops at the median.
    """
    count = size**2
    trim = (count - 1) // 3 if trim is None else min(trim, count // 2)
    return window_rank_mean(image, size, range(trim, count - trim), mask)


@checked
def pseudo_median(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Pratt's pseudomedian: the mean of the maximin and the minimax.

    Both run over every stretch of (size + 1) / 2 pixels in the window's middle row and column.
    """
    rows, columns = (mirrored_indices(length, size) for length in image.shape)
    out = np.empty(image.shape)
    _pseudo_median(frozen(image, np.float64), frozen(flags(mask, image)), rows, columns, out)
    return out


@kernel
def _pseudo_median(
    image: np.ndarray, mask: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    (height, width), half = image.shape, (len(rows) - len(image)) // 2
    line = np.empty(len(columns))
    maximin, minimax, low, high = np.empty(width), np.empty(width), np.empty(width), np.empty(width)
    for y in range(height):
        for x in range(width):
            line[at(half + x)] = image[y, x]
            maximin[x], minimax[x] = (-np.inf, np.inf) if half else (image[y, x], image[y, x])
        for k in range(half):
            line[k], line[-1 - k] = image[y, columns[k]], image[y, columns[-1 - k]]
        for vertical in (False, True):
            for first in range(half + 1):
                # Every stretch holds the centre, so that is compared only once, at the end.
                for k in range(half):
                    place = first + k + (first + k >= half)
                    row = rows[y + place]
                    for x in range(width):
                        a = b = image[row, x] if vertical else line[at(place + x)]
                        if k:
                            a, b = lesser(a, low[x]), greater(b, high[x])
                        if k < half - 1:
                            low[x], high[x] = a, b
                        else:
                            maximin[x], minimax[x] = greater(maximin[x], a), lesser(minimax[x], b)
        for x in range(width):
            pixel = image[y, x]
            mean = (lesser(pixel, maximin[x]) + greater(pixel, minimax[x])) / 2
            out[y, x] = mean if mask[y, x] else pixel


@checked
def midpoint(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by the mean of its window's least and greatest values."""
    return _MIDPOINT(image, size, mask)


@step
def _midpoint(x: float, low: float, high: float, _: float) -> float:
    return (low + high) / 2


_MIDPOINT = Formula(_midpoint, folds=(least, greatest))


@checked
def minimum(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by its window's least value, which removes salt."""
    return window_min(image, size, mask)


@checked
def maximum(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by its window's greatest value, which removes pepper."""
    return window_max(image, size, mask)
