"""Published repairs for salt and pepper, each made to follow the "0 or 255" rule."""

import functools

import numpy as np

from grainlab.checks import Count, Window, checked
from grainlab.denoising.filters.neighbours import (
    median_of_unmasked,
    reduce_unmasked,
    smallest_windows,
)
from grainlab.windows import window_mean


@checked
def mdbutmf(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """The modified decision-based unsymmetric trimmed median (Esakkirajan et al., 2011).

    A masked pixel takes the median of its window's unmasked pixels, or the whole window's mean
    if there is none.
    """
    restored = np.array(image, np.float64)
    medians = reduce_unmasked(image, mask, mask, size, median_of_unmasked)
    restored[mask] = np.where(np.isnan(medians), window_mean(image, size)[mask], medians)
    return restored


@checked
def armf(image: np.ndarray, mask: np.ndarray, *, reach: Count = 5) -> np.ndarray:
    """The adaptive Riesz mean filter (Enginoğlu, Erkan and Memiş, 2019).

    A masked pixel takes the mean of the unmasked pixels in the smallest window that has any,
    weighted by 1 / (1 + |Δrow| + |Δcolumn|)². Passes with radii of up to `reach`, `reach` − 1,
    ..., 1 each read the repairs of the one before.
    """
    restored, left = np.array(image, np.float64), np.array(mask)
    for radius in range(reach, 0, -1):
        if not left.any():
            break
        before, unread = restored.copy(), left.copy()
        for size, chosen in smallest_windows(unread, 3, 2 * radius + 1):
            mean = functools.partial(_riesz_mean, size=size)
            restored[chosen] = reduce_unmasked(before, unread, chosen, size, mean)
            left &= ~chosen
    return restored


def _riesz_mean(windows: np.ndarray, size: int) -> np.ndarray:
    steps = np.abs(np.arange(size) - size // 2)
    weights = (1.0 + np.add.outer(steps, steps).ravel()) ** -2
    return np.nan_to_num(windows) @ weights / (~np.isnan(windows) @ weights)


def biharmonic(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """scikit-image's biharmonic inpainting."""
    from skimage.restoration import inpaint_biharmonic

    if mask.all() or not mask.any():
        return np.array(image, np.float64)
    return inpaint_biharmonic(np.array(image, np.float64), np.array(mask))
