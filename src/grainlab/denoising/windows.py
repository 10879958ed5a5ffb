"""Statistics of the square window around every pixel, shared by features and filters.

Borders are mirrored about the image's edge (``c b a | a b c``), SciPy's ``mode="reflect"``.
"""

import functools

import numba
import numpy as np

_SUM, _MIN, _MAX = range(3)
_RUN = 128  # Pixels sorted side by side: a 5×5 window's runs then fit in the first-level cache.


def mirrored(image: np.ndarray, size: int) -> np.ndarray:
    """The image with the border that windows of `size` need."""
    return np.pad(np.asarray(image, dtype=np.float64), size // 2, mode="symmetric")


def correlate(image: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Weighted window sums, with the weights ``outer(down, across)``; both have one odd length."""
    return _separable(image, down, across, _SUM)


def window_sum(image: np.ndarray, size: int) -> np.ndarray:
    """The sum of each window. An infinite pixel affects only the windows that hold it."""
    return correlate(image, np.ones(size), np.ones(size))


def window_mean(image: np.ndarray, size: int) -> np.ndarray:
    """The mean of each window."""
    return correlate(image, np.ones(size), np.full(size, 1 / size**2))


def window_moments(image: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the population variance of each window."""
    mean = window_mean(image, size)
    variance = window_mean(np.square(image), size)
    variance -= np.square(mean)
    return mean, variance.clip(0, None, out=variance)


def window_min(image: np.ndarray, size: int) -> np.ndarray:
    """The least value of each window."""
    return _separable(image, np.ones(size), np.ones(size), _MIN)


def window_max(image: np.ndarray, size: int) -> np.ndarray:
    """The greatest value of each window."""
    return _separable(image, np.ones(size), np.ones(size), _MAX)


def window_median(image: np.ndarray, size: int) -> np.ndarray:
    """The median of each window.

    Examples
    --------
    >>> window_median(np.array([[0.2, 1.0, 0.4, 0.5]]), 3)
    array([[0.2, 0.4, 0.5, 0.5]])
    """
    padded, middle = mirrored(image, size), size**2 // 2
    if size == 3:
        return _median_of_nine(np.ascontiguousarray(padded), np.empty(image.shape))
    return rank_mean(padded, size, range(middle, middle + 1))


def rank_mean(
    padded: np.ndarray, size: int, ranks: range, *, from_centre: bool = False
) -> np.ndarray:
    """Sort each whole window of a padded image and average the values at `ranks`.

    With `from_centre`, the values are absolute differences from the window's centre.
    """
    height, width = padded.shape
    offsets = (np.arange(size)[:, None] * width + np.arange(size)).ravel()
    means = np.empty(padded.shape)
    network = _selection_network(size**2, ranks)
    _sort_runs(
        padded.ravel(), offsets, network, ranks.start, ranks.stop, from_centre, means.ravel()
    )
    return means[: height - size + 1, : width - size + 1]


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


@numba.njit(cache=True, nogil=True)
def _sort_runs(
    flat: np.ndarray,
    offsets: np.ndarray,
    network: np.ndarray,
    first: int,
    stop: int,
    from_centre: bool,
    means: np.ndarray,
) -> None:
    """Put many windows through the network at once, so each exchange is a vector min and max."""
    runs = np.zeros((len(offsets), _RUN))
    windows = len(flat) - offsets[-1]
    for start in range(0, windows, _RUN):
        length = min(_RUN, windows - start)
        centre = flat[start + offsets[len(offsets) // 2] :]
        for place in range(len(offsets)):
            values = flat[start + offsets[place] :]
            for x in range(length):
                runs[place, x] = abs(values[x] - centre[x]) if from_centre else values[x]
        for exchange in range(len(network)):
            low, high = network[exchange, 0], network[exchange, 1]
            for x in range(length):
                a, b = runs[low, x], runs[high, x]
                runs[low, x], runs[high, x] = min(a, b), max(a, b)
        for rank in range(first + 1, stop):
            for x in range(length):
                runs[first, x] += runs[rank, x]
        result = means[start:]
        for x in range(length):
            result[x] = runs[first, x] / (stop - first)


@numba.njit(inline="always")
def _sorted_three(a: float, b: float, c: float) -> tuple[float, float, float]:
    low, high = min(a, b), max(a, b)
    return min(low, c), max(low, min(high, c)), max(high, c)


@numba.njit(cache=True, nogil=True)
def _median_of_nine(padded: np.ndarray, out: np.ndarray) -> np.ndarray:
    """With sorted columns, the median is that of the greatest low, middle middle and least high."""
    for y in range(out.shape[0]):
        top, row, bottom = padded[y], padded[y + 1], padded[y + 2]
        for x in range(out.shape[1]):
            a0, a1, a2 = _sorted_three(top[x], row[x], bottom[x])
            b0, b1, b2 = _sorted_three(top[x + 1], row[x + 1], bottom[x + 1])
            c0, c1, c2 = _sorted_three(top[x + 2], row[x + 2], bottom[x + 2])
            middle = _sorted_three(a1, b1, c1)[1]
            out[y, x] = _sorted_three(max(a0, b0, c0), middle, min(a2, b2, c2))[1]
    return out


def _separable(image: np.ndarray, down: np.ndarray, across: np.ndarray, how: int) -> np.ndarray:
    # One array type for every caller, or Numba would compile a kernel for each.
    image = np.ascontiguousarray(image, dtype=np.float64).view()
    image.flags.writeable = False
    rows, columns = (_mirrored_indices(length, len(down)) for length in image.shape)
    weights = np.array([down, across], dtype=np.float64)
    return _reduce_twice(image, rows, columns, weights, how, np.empty(image.shape))


@functools.lru_cache(maxsize=32)
def _mirrored_indices(length: int, size: int) -> np.ndarray:
    return np.pad(np.arange(length), size // 2, mode="symmetric")


@numba.njit(inline="always")
def _fold(total: np.ndarray, values: np.ndarray, weight: float, how: int, first: bool) -> None:
    if first:
        for x in range(len(total)):
            total[x] = weight * values[x]
    elif how == _SUM:
        for x in range(len(total)):
            total[x] += weight * values[x]
    elif how == _MIN:
        for x in range(len(total)):
            total[x] = min(total[x], values[x])
    else:
        for x in range(len(total)):
            total[x] = max(total[x], values[x])


@numba.njit(cache=True, nogil=True)
def _reduce_twice(
    image: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    how: int,
    out: np.ndarray,
) -> np.ndarray:
    """Reduce down the columns into one line, then along that line, a row at a time."""
    size, width = weights.shape[1], image.shape[1]
    half = size // 2
    line = np.empty(len(columns))
    inside = line[half : half + width]
    for y in range(len(image)):
        for k in range(size):
            _fold(inside, image[rows[y + k]], weights[0, k], how, k == 0)
        for k in range(half):
            line[k], line[-1 - k] = inside[columns[k]], inside[columns[-1 - k]]
        for k in range(size):
            _fold(out[y], line[k:], weights[1, k], how, k == 0)
    return out
