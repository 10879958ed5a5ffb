"""Detectors that compare one statistic of a window with a threshold."""

import numpy as np

from grainlab.checks import Count, NonNegative, Window, checked
from grainlab.windows.borders import mirrored, narrowest
from grainlab.windows.compiled import aligned, at, kernel
from grainlab.windows.ranks import window_median, window_rank_mean

_RUN = 2048
_WIDEST_COUNT = 15  # The pixels of a wider window are too many for 8-bit counts.


def extremes(image: np.ndarray) -> np.ndarray:
    """The "0 or 255" rule: flag every black or white pixel."""
    return (image <= 0) | (image >= 1)


@checked
def median_threshold(
    image: np.ndarray, *, size: Window = 5, threshold: NonNegative = 20
) -> np.ndarray:
    """Flag the pixels over `threshold` grey levels (of 255) from their window's median.

    This is ImageJ's Remove Outliers and TomoPy's ``remove_outlier``, for both signs at once.

    Examples
    --------
    >>> median_threshold(np.array([[0.5, 0.5, 0.8, 0.5, 0.55]]), size=3)
    array([[False, False,  True, False, False]])
    """
    levels, scale = narrowest(image)
    if scale == 1 or size > _WIDEST_COUNT:
        return np.abs(image - window_median(image, size)) * 255 > threshold + 1e-9
    limit = np.uint8(min(threshold + 1e-9, 255))
    mask, half = _outvoted(mirrored(levels, size, np.uint8), size, limit), size // 2
    return mask[half : len(mask) - half, half : mask.shape[1] - half].copy()


@kernel
def _outvoted(levels: np.ndarray, size: int, limit: np.uint8) -> np.ndarray:
    """The median lies beyond a level exactly when most of the window does, so count, not sort."""
    (height, width), half, flat = levels.shape, size // 2, levels.ravel()
    mask, centre = np.empty(flat.size, np.bool_), half * width + half
    low, high = aligned(_RUN, np.uint8), aligned(_RUN, np.uint8)
    below, above = aligned(_RUN, np.uint8), aligned(_RUN, np.uint8)
    for start in range(centre, flat.size - centre, _RUN):
        length = min(_RUN, flat.size - centre - start)
        for x in range(length):
            level = np.int16(flat[at(start + x)])
            low[x], high[x] = max(level - limit, 0), min(level + limit, 255)
            below[x] = above[x] = 0
        for place in range(size**2 // 2):
            # Each pixel before the centre, with its opposite.
            away = centre - place // size * width - place % size
            for x in range(length):
                a, b = flat[at(start - away + x)], flat[at(start + away + x)]
                below[x] += (a < low[x]) + (b < low[x])
                above[x] += (a > high[x]) + (b > high[x])
        for x in range(length):
            mask[at(start + x)] = max(below[x], above[x]) > size**2 // 2
    return mask.reshape(height, width)


@checked
def road(
    image: np.ndarray, *, size: Window = 5, nearest: Count = 8, threshold: NonNegative = 12
) -> np.ndarray:
    """Flag pixels by their rank-ordered absolute differences (Garnett et al., 2005).

    ROAD sums a pixel's `nearest` smallest differences from the rest of its window. Here it is
    divided by `nearest`, so that `threshold` is in grey levels (of 255) for any window.
    """
    # Rank 0 is the pixel's difference from itself.
    ranks = range(min(1, size - 1), min(nearest + 1, size**2))
    return window_rank_mean(image, size, ranks, from_centre=True) * 255 > threshold + 1e-9
