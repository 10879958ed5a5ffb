"""Filters built on the order of a window's values."""

import functools

import numpy as np

from grainlab.checks import Natural, Window, checked
from grainlab.windows import (
    blend,
    mirrored,
    rank_mean,
    window_max,
    window_median,
    window_min,
)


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
    return np.where(mask, rank_mean(mirrored(image, size), size, range(trim, count - trim)), image)


@checked
def pseudo_median(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Pratt's pseudomedian: the mean of the maximin and the minimax.

    Both run over every stretch of (size + 1) / 2 pixels in the window's middle row and column.
    """
    padded, half = mirrored(image, size), size // 2
    height, width = image.shape
    lines = (
        [padded[half : half + height, k : k + width] for k in range(size)],
        [padded[k : k + height, half : half + width] for k in range(size)],
    )
    # Every stretch holds the centre, so that is compared only once, at the end.
    stretches = [
        line[k:half] + line[half + 1 : k + half + 1] or [image]
        for line in lines
        for k in range(half + 1)
    ]
    least = functools.partial(functools.reduce, np.minimum)
    greatest = functools.partial(functools.reduce, np.maximum)
    total = np.minimum(image, greatest(map(least, stretches)), dtype=np.float64)
    total += np.maximum(image, least(map(greatest, stretches)))
    total /= 2
    return blend(total, image, mask)


@checked
def midpoint(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by the mean of its window's least and greatest values."""
    middle = window_min(image, size)
    middle += window_max(image, size)
    middle /= 2
    return blend(middle, image, mask)


@checked
def minimum(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by its window's least value, which removes salt."""
    return window_min(image, size, mask)


@checked
def maximum(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by its window's greatest value, which removes pepper."""
    return window_max(image, size, mask)
