"""Published repairs for salt and pepper, each made to follow the "0 or 255" rule."""

import numpy as np

from grainlab.checks import Count, Window, checked
from grainlab.denoising.filters.neighbours import fill_from_unmasked
from grainlab.windows.statistics import window_mean


@checked
def mdbutmf(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """The modified decision-based unsymmetric trimmed median (Esakkirajan et al., 2011).

    A masked pixel takes the median of its window's unmasked pixels, or the whole window's mean
    if there is none.
    """
    restored, left = fill_from_unmasked(image, mask, size, size)
    return np.where(left, window_mean(image, size), restored) if left.any() else restored


@checked
def armf(image: np.ndarray, mask: np.ndarray, *, reach: Count = 5) -> np.ndarray:
    """The adaptive Riesz mean filter (Enginoğlu, Erkan and Memiş, 2019).

    A masked pixel takes the mean of the unmasked pixels in the smallest window that has any,
    weighted by 1 / (1 + |Δrow| + |Δcolumn|)². Passes with radii of up to `reach`, `reach` − 1,
    ..., 1 each read the repairs of the one before.
    """
    restored, left = image, mask
    for radius in range(reach, 0, -1):
        restored, left = fill_from_unmasked(restored, left, 3, 2 * radius + 1, riesz=True)
        if not left.any():
            break
    return restored


def biharmonic(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """scikit-image's biharmonic inpainting."""
    from skimage.restoration import inpaint_biharmonic

    if mask.all() or not mask.any():
        return np.array(image, np.float64)
    return inpaint_biharmonic(np.array(image, np.float64), np.array(mask))
