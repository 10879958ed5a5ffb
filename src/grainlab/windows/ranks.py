"""Statistics that need a window's values in order."""

import functools

import numpy as np

from grainlab.windows.arithmetic import greater, lesser
from grainlab.windows.borders import Mask, flags, frozen, mirrored, narrowest
from grainlab.windows.compiled import aligned, at, kernel, step
from grainlab.windows.sliding import sliding_median

_RUN = 1024  # Bytes sorted side by side: a 5×5 window's runs then fit in the first-level cache.
_WIDEST_NETWORK = {1: 15, 4: 9, 8: 7}  # By bytes per value. Sliding is faster beyond these sizes.


def window_median(image: np.ndarray, size: int, mask: Mask = None) -> np.ndarray:
    """The median of each window.

    Examples
    --------
    >>> window_median(np.array([[0.2, 1.0, 0.4, 0.5]]), 3)
    array([[0.2, 0.4, 0.5, 0.5]])
    """
    if size == 3:
        out = np.empty(image.shape)
        _median_of_nine(frozen(image, np.float64), frozen(flags(mask, image)), out)
        return out
    values, scale = narrowest(image)
    if size > _WIDEST_NETWORK[values.itemsize]:
        return _masked(sliding_median(mirrored(image, size), size), image, mask)
    padded, middle = mirrored(values, size, values.dtype), size**2 // 2
    return _masked(rank_mean(padded, size, range(middle, middle + 1), scale=scale), image, mask)


def window_rank_mean(
    image: np.ndarray, size: int, ranks: range, mask: Mask = None, *, from_centre: bool = False
) -> np.ndarray:
    """`rank_mean` of an image that has no border yet."""
    values, scale = narrowest(image)
    padded = mirrored(values, size, values.dtype)
    return _masked(
        rank_mean(padded, size, ranks, from_centre=from_centre, scale=scale), image, mask
    )


def rank_mean(
    padded: np.ndarray, size: int, ranks: range, *, from_centre: bool = False, scale: int = 1
) -> np.ndarray:
    """Sort each whole window of a padded image, and average the values at `ranks`, over `scale`.

    With `from_centre`, the values are absolute differences from the window's centre.
    """
    height, width = padded.shape
    offsets = (np.arange(size)[:, None] * width + np.arange(size)).ravel()
    means, network = np.empty(padded.shape), _selection_network(int(size) ** 2, ranks)
    _sort_runs(
        padded.ravel(), offsets, network, ranks.start, ranks.stop, from_centre, scale, means.ravel()
    )
    return means[: height - size + 1, : width - size + 1]


def _masked(values: np.ndarray, image: np.ndarray, mask: Mask) -> np.ndarray:
    return values if mask is None else np.where(flags(mask, image), values, image)


@functools.cache
def _selection_network(count: int, ranks: range) -> np.ndarray:
    """The exchanges of Batcher's merge sort that decide which values land in `ranks`."""
    exchanges = []
    powers = [1 << bit for bit in reversed(range((count - 1).bit_length()))]
    for p in powers:
        passes = [(p, 0)] + [(q - p, p) for q in powers if q > p]
        for gap, phase in passes:
            exchanges += [(i, i + gap) for i in range(count - gap) if i & p == phase]
    wanted, kept = set(ranks), []
    ordered: set[int] = set()
    for pair in reversed(exchanges):
        # A last exchange within the wanted ranks cannot change their mean.
        if not ordered.isdisjoint(pair) or len(wanted.intersection(pair)) == 1:
            ordered.update(pair)
            kept.append(pair)
    return np.array(kept[::-1], dtype=np.uint32).reshape(-1, 2)


@kernel
def _sort_runs(
    flat: np.ndarray,
    offsets: np.ndarray,
    network: np.ndarray,
    first: int,
    stop: int,
    from_centre: bool,
    scale: int,
    means: np.ndarray,
) -> None:
    """Put many windows through the network at once, so each exchange is a vector min and max."""
    run, windows = _RUN // flat.itemsize, len(flat) - offsets[-1]
    runs = aligned(len(offsets) * run, flat.dtype)
    for start in range(0, windows, run):
        length, centre = min(run, windows - start), start + offsets[len(offsets) // 2]
        for place in range(len(offsets)):
            source = start + offsets[place]
            for x in range(length):
                a, b = flat[at(source + x)], flat[at(centre + x)]
                runs[at(place * run + x)] = greater(a, b) - lesser(a, b) if from_centre else a
        for exchange in range(len(network)):
            low, high = network[exchange, 0] * run, network[exchange, 1] * run
            for x in range(run):
                a, b = runs[at(low + x)], runs[at(high + x)]
                runs[at(low + x)], runs[at(high + x)] = lesser(a, b), greater(a, b)
        for rank in range(first, stop):
            divisor = scale * (stop - first) if rank == stop - 1 else 1
            for x in range(length):
                total = runs[at(rank * run + x)] + (means[at(start + x)] if rank > first else 0.0)
                means[at(start + x)] = total / divisor if divisor > 1 else total


@step
def _sorted_three(a: float, b: float, c: float) -> tuple[float, float, float]:
    low, high = lesser(a, b), greater(a, b)
    return lesser(low, c), greater(low, lesser(high, c)), greater(high, c)


@kernel
def _median_of_nine(image: np.ndarray, mask: np.ndarray, out: np.ndarray) -> None:
    """With sorted columns, the median is that of the greatest low, middle middle and least high."""
    height, width = image.shape
    low, middle, high = [aligned(width + 9, np.float64)[7:] for _ in range(3)]
    for y in range(height):
        above, below = at(max(y - 1, 0)), at(min(y + 1, height - 1))
        for x in range(width):
            column = _sorted_three(image[above, x], image[y, x], image[below, x])
            low[x + 1], middle[x + 1], high[x + 1] = column
        for end, inside in (0, 1), (width + 1, width):
            low[end], middle[end], high[end] = low[inside], middle[inside], high[inside]
        for x in range(width):
            pixel = image[y, x]
            median = _sorted_three(
                _sorted_three(low[x], low[x + 1], low[x + 2])[2],
                _sorted_three(middle[x], middle[x + 1], middle[x + 2])[1],
                _sorted_three(high[x], high[x + 1], high[x + 2])[0],
            )[1]
            out[y, x] = median if not len(mask) or mask[y, x] else pixel
