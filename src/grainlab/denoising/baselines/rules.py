"""Detectors that compare one statistic of a window with a threshold."""

import numpy as np

from grainlab.checks import Count, NonNegative, Window, checked
from grainlab.windows import mirrored, rank_mean, window_median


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
    return np.abs(image - window_median(image, size)) * 255 > threshold + 1e-9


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
    return rank_mean(mirrored(image, size), size, ranks, from_centre=True) * 255 > threshold + 1e-9
