"""Filters that read only the unflagged pixels of a window."""

import numba
import numpy as np
from scipy import ndimage

from grainlab.checks import Window, checked
from grainlab.windows import mirrored

_FEW = 25


@checked
def growing_median(
    image: np.ndarray, mask: np.ndarray, *, size: Window = 3, max_size: Window = 15
) -> np.ndarray:
    """Replace each masked pixel by the median of the unmasked pixels in its window.

    The window grows from `size` until it holds one. A pixel that `max_size` cannot reach copies
    the nearest that it can.

    Examples
    --------
    >>> image = np.array([[0.2, 1.0, 1.0, 1.0, 0.4]])
    >>> growing_median(image, image == 1).round(2)
    array([[0.2, 0.2, 0.3, 0.4, 0.4]])
    """
    restored, left = fill_from_unmasked(image, mask, mask * size, max(size, max_size))
    copy_nearest(restored, left)
    return restored


def fill_from_unmasked(
    image: np.ndarray, mask: np.ndarray, sizes: np.ndarray, max_size: int, *, riesz: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Replace pixels by the median, or the Riesz mean, of the unmasked pixels in their windows.

    `sizes` gives each pixel's first window, or 0 to keep the pixel. A window with no unmasked
    pixel grows, up to `max_size`.

    Returns
    -------
    restored, left
        `left` marks the pixels that no window could fill. They keep their values.
    """
    restored, left = np.array(image, np.float64, order="C"), np.zeros(image.shape, bool)
    known = np.ascontiguousarray(mirrored(np.where(mask, np.nan, image), max_size))
    _fill(known, np.ascontiguousarray(sizes, np.int32), max_size // 2, riesz, restored, left)
    return restored, left


@numba.njit(cache=True, nogil=True)
def _fill(
    known: np.ndarray,
    sizes: np.ndarray,
    reach: int,
    riesz: bool,
    restored: np.ndarray,
    left: np.ndarray,
) -> None:
    values = np.empty((2 * reach + 1) ** 2)
    for row, column in np.ndindex(sizes.shape):
        if not sizes[row, column]:
            continue
        count, radius, total, weights = 0, sizes[row, column] // 2, 0.0, 0.0
        first = radius
        while not count and radius <= reach:
            for dy in range(-radius, radius + 1):
                # A grown window's inside is known to be empty, so only its rim is read.
                step = 1 if radius == first or abs(dy) == radius else 2 * radius
                for dx in range(-radius, radius + 1, step):
                    values[count] = value = known[row + reach + dy, column + reach + dx]
                    count += value == value
                    if riesz and value == value:
                        weight = 1 / (1 + abs(dy) + abs(dx)) ** 2
                        total, weights = total + weight * value, weights + weight
            radius += 1
        left[row, column] = not count
        if count:
            restored[row, column] = total / weights if riesz else _median(values, count)


@numba.njit(inline="always")
def _median(values: np.ndarray, count: int) -> float:
    if count > _FEW:
        return np.median(values[:count])
    # An insertion sort without branches, which noise would make unpredictable.
    for end in range(1, count):
        moving = values[end]
        for place in range(end):
            values[place], moving = min(values[place], moving), max(values[place], moving)
        values[end] = moving
    return (values[(count - 1) // 2] + values[count // 2]) / 2


def copy_nearest(image: np.ndarray, mask: np.ndarray) -> None:
    """In place, give each masked pixel the value of the nearest unmasked one, if there is one."""
    if mask.any() and not mask.all():
        _, nearest = ndimage.distance_transform_cdt(mask, return_indices=True)
        image[mask] = image[tuple(nearest[:, mask])]
