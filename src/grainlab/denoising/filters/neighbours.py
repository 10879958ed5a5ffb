"""Filters that read only the unflagged pixels of a window."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from grainlab.checks import Window, checked
from grainlab.windows import mirrored

_BATCH_VALUES = 2**20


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
    restored, left = np.array(image, np.float64), np.array(mask)
    for side, chosen in smallest_windows(mask, size, max(size, max_size)):
        restored[chosen] = reduce_unmasked(image, mask, chosen, side, median_of_unmasked)
        left &= ~chosen
    copy_nearest(restored, left)
    return restored


def smallest_windows(
    mask: np.ndarray, size: int, max_size: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Each window size, and the masked pixels for which it is the first to hold an unmasked one."""
    if mask.all():
        return
    needed = np.maximum(2 * ndimage.distance_transform_cdt(mask) + 1, size) * mask
    for side in range(size, min(max_size, needed.max()) + 1, 2):
        yield side, needed == side


def reduce_unmasked(
    image: np.ndarray,
    mask: np.ndarray,
    chosen: np.ndarray,
    size: int,
    reduce: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """Reduce the `chosen` pixels' windows, given as rows in which masked values are NaN."""
    windows = sliding_window_view(mirrored(np.where(mask, np.nan, image), size), (size, size))
    places = np.argwhere(chosen)
    batches = np.array_split(places, len(places) * size**2 // _BATCH_VALUES + 1)
    return np.concatenate([reduce(windows[*batch.T].reshape(-1, size**2)) for batch in batches])


def median_of_unmasked(windows: np.ndarray) -> np.ndarray:
    """`numpy.nanmedian` of each row, without its detour through masked arrays."""
    ordered, rows = np.sort(windows), np.arange(len(windows))
    count = np.count_nonzero(~np.isnan(ordered), axis=1)
    return (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2


def copy_nearest(image: np.ndarray, mask: np.ndarray) -> None:
    """In place, give each masked pixel the value of the nearest unmasked one, if there is one."""
    if mask.any() and not mask.all():
        _, nearest = ndimage.distance_transform_cdt(mask, return_indices=True)
        image[mask] = image[tuple(nearest[:, mask])]
