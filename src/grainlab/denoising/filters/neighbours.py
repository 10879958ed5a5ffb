"""Filters that read only the unflagged pixels of a window."""

import functools
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from grainlab.checks import Window, checked
from grainlab.windows.arithmetic import greater, lesser
from grainlab.windows.borders import flags, frozen, mirrored_indices
from grainlab.windows.compiled import at, kernel, step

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
    restored, left = fill_from_unmasked(image, mask, size, max(size, max_size))
    copy_nearest(restored, left)
    return restored


def fill_from_unmasked(
    image: np.ndarray, mask: np.ndarray, size: int, max_size: int, *, riesz: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Replace masked pixels by the median, or the Riesz mean, of the unmasked ones around them.

    A window with no unmasked pixel grows, up to `max_size`.

    Returns
    -------
    restored, left
        `left` marks the pixels that no window could fill. They keep their values.
    """
    restored, mask = np.array(image, np.float64, order="C"), frozen(flags(mask, image))
    left, places = np.zeros(image.shape, bool), mask.ravel().nonzero()[0]
    _fill(restored, mask, places, *spiral(image.shape, max_size), size, riesz, left)
    return restored, left


class Spiral(NamedTuple):
    """A window's pixels from the centre outwards: the first s² of them are the window of size s.

    The k-th pixel around (y, x) is at ``rows[y + down[k]], columns[x + across[k]]``.
    """

    rows: np.ndarray
    columns: np.ndarray
    down: np.ndarray
    across: np.ndarray


@functools.lru_cache(maxsize=16)
def spiral(shape: tuple[int, ...], size: int) -> Spiral:
    """The `Spiral` for windows of up to `size` in an image of `shape`."""
    places = np.indices((size, size)).reshape(2, -1)
    down, across = places[:, np.abs(places - size // 2).max(axis=0).argsort(kind="stable")]
    rows, columns = (mirrored_indices(length, size) for length in shape)
    return Spiral(rows, columns, down.astype(np.uintp), across.astype(np.uintp))


@kernel
def _fill(
    image: np.ndarray,
    mask: np.ndarray,
    places: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    first_size: int,
    riesz: bool,
    left: np.ndarray,
) -> None:
    values, centre = np.empty(len(down)), np.float64(down[0])
    nearness = 1 / (1 + np.abs(down - centre) + np.abs(across - centre)) ** 2
    for place in places:
        y, x = divmod(at(place), at(image.shape[1]))
        count, done, size, total, weights = 0, 1, first_size, 0.0, 0.0
        while not count and size**2 <= len(down):
            for k in range(at(done), at(size**2)):
                row, column = rows[y + down[k]], columns[x + across[k]]
                values[at(count)] = value = image[row, column]
                known = (not mask[row, column]) & (value == value)
                count += known
                if riesz:
                    total += nearness[k] * (value if known else 0.0)
                    weights += nearness[k] * known
            done, size = size**2, size + 2
        if count:
            image[y, x] = total / weights if riesz else median_of(values, count)
        else:
            left[y, x] = True


@step
def median_of(values: np.ndarray, count: int) -> float:
    """The median of the first `count` values, which it reorders."""
    if count > _FEW:
        return np.median(values[:count])
    # An insertion sort without branches, which noise would make unpredictable.
    for end in range(1, count):
        moving = values[end]
        for place in range(end):
            values[place], moving = lesser(values[place], moving), greater(values[place], moving)
        values[end] = moving
    return (values[(count - 1) // 2] + values[count // 2]) / 2


def copy_nearest(image: np.ndarray, mask: np.ndarray) -> None:
    """In place, give each masked pixel the value of the nearest unmasked one, if there is one."""
    if mask.any() and not mask.all():
        _, nearest = ndimage.distance_transform_cdt(mask, return_indices=True)
        image[mask] = image[tuple(nearest[:, mask])]
