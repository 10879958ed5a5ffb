"""The adaptive median filter (Hwang and Haddad, 1995), as a detector and a filter.

A window grows until its median lies strictly between its least and greatest values. A pixel
that does not is replaced by that median, as is one whose window never settles.
"""

import functools

import numpy as np

from grainlab.checks import Window, checked
from grainlab.denoising.filters.neighbours import median_of, spiral
from grainlab.windows.arithmetic import greater, lesser
from grainlab.windows.borders import flags, frozen
from grainlab.windows.compiled import at, kernel


@checked
def detect(image: np.ndarray, *, max_size: Window = 39) -> np.ndarray:
    """Flag the pixels that the adaptive median replaces."""
    mask = np.ones(image.shape, bool)
    _settle(frozen(image, np.float64), *spiral(image.shape, max_size), mask, np.empty((0, 0)))
    return mask


@checked
def repair(image: np.ndarray, mask: np.ndarray, *, max_size: Window = 39) -> np.ndarray:
    """Replace each masked pixel by the median of its settled window."""
    restored, wanted = np.array(image, np.float64, order="C"), flags(mask, image).copy()
    _settle(frozen(image, np.float64), *spiral(image.shape, max_size), wanted, restored)
    return restored


@functools.partial(kernel, steps=[median_of])
def _settle(
    image: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    mask: np.ndarray,
    medians: np.ndarray,
) -> None:
    """Clear the masked pixels that are no impulses, and write their `medians` unless it is empty.

    The median is an extreme exactly when over half the window is, so counting replaces sorting.
    """
    values, chosen = np.empty(len(down)), np.empty(image.shape[1], np.uintp)
    for y in range(at(len(image))):
        # Listing a row's masked pixels first spares a branch that noise makes unpredictable.
        count = 0
        for x in range(image.shape[1]):
            chosen[at(count)] = x
            count += mask[y, x]
        for x in chosen[:count]:
            size = 1
            values[0] = low = high = image[y, x]
            lows = highs = 1
            while size**2 < len(down):
                rim, lowest, highest = range(at(size**2), at((size + 2) ** 2)), low, high
                for k in rim:
                    values[k] = image[rows[y + down[k]], columns[x + across[k]]]
                    low, high = lesser(low, values[k]), greater(high, values[k])
                lows, highs, size = lows * (low == lowest), highs * (high == highest), size + 2
                for k in rim:
                    lows, highs = lows + (values[k] == low), highs + (values[k] == high)
                if 2 * max(lows, highs) < size**2:
                    mask[y, x] = (image[y, x] == low) | (image[y, x] == high)
                    break
            if len(medians):
                medians[y, x] = median_of(values, size**2)
