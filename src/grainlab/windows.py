"""Statistics of the square window around every pixel, shared by filters and segmenters.

Borders are mirrored about the image's edge (``c b a | a b c``), SciPy's ``mode="reflect"``. Given a
`mask`, a function acts as a filter: the other pixels keep their values, and sums are clipped to
[0, 1]. That is done to each row while it is still in the processor's cache.
"""

import functools

import numba
import numpy as np

from grainlab.checks import InputError

Mask = np.ndarray | None

_SUM, _SQUARES, _MIN, _MAX = range(4)
_RUN = 128  # Pixels sorted side by side: a 5×5 window's runs then fit in the first-level cache.


def mirrored(image: np.ndarray, size: int) -> np.ndarray:
    """The image with the border that windows of `size` need."""
    return np.pad(np.asarray(image, dtype=np.float64), size // 2, mode="symmetric")


def correlate(
    image: np.ndarray, down: np.ndarray, across: np.ndarray, mask: Mask = None
) -> np.ndarray:
    """Weighted window sums, with the weights ``outer(down, across)``; both have one odd length."""
    return _separable(image, np.array([down, across], dtype=np.float64), _SUM, mask)


def window_sum(image: np.ndarray, size: int) -> np.ndarray:
    """The sum of each window. An infinite pixel affects only the windows that hold it."""
    return _separable(image, _box(size, 1), _SUM, None)


def window_mean(image: np.ndarray, size: int, mask: Mask = None) -> np.ndarray:
    """The mean of each window."""
    return _separable(image, _box(size, 1 / size**2), _SUM, mask)


def window_squares(image: np.ndarray, size: int, weight: float = 1) -> np.ndarray:
    """Each window's sum of squares, times `weight`."""
    return _separable(image, _box(size, weight), _SQUARES, None)


def window_moments(image: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the population variance of each window."""
    mean, variance = window_mean(image, size), window_squares(image, size, 1 / size**2)
    _subtract_squares(variance.ravel(), mean.ravel())
    return mean, variance


def window_min(image: np.ndarray, size: int, mask: Mask = None) -> np.ndarray:
    """The least value of each window."""
    return _separable(image, _box(size, 1), _MIN, mask)


def window_max(image: np.ndarray, size: int, mask: Mask = None) -> np.ndarray:
    """The greatest value of each window."""
    return _separable(image, _box(size, 1), _MAX, mask)


def window_median(image: np.ndarray, size: int, mask: Mask = None) -> np.ndarray:
    """The median of each window.

    Examples
    --------
    >>> window_median(np.array([[0.2, 1.0, 0.4, 0.5]]), 3)
    array([[0.2, 0.4, 0.5, 0.5]])
    """
    if size == 3:
        return _median_of_nine(*_operands(image, mask), np.empty(image.shape))
    medians = rank_mean(mirrored(image, size), size, range(size**2 // 2, size**2 // 2 + 1))
    return medians if mask is None else np.where(mask, medians, image)


def blend(averages: np.ndarray, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """``where(mask, averages.clip(0, 1), image)``, reusing the memory of `averages` if it can."""
    result = np.require(averages, np.float64, ["C", "W"])
    pixels, flags = _operands(image, mask)
    _blend(result.ravel(), pixels.ravel(), flags.ravel(), True)
    return result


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
def _median_of_nine(image: np.ndarray, mask: np.ndarray, out: np.ndarray) -> np.ndarray:
    """With sorted columns, the median is that of the greatest low, middle middle and least high."""
    height, width = image.shape
    low, middle, high = np.empty(width + 2), np.empty(width + 2), np.empty(width + 2)
    for y in range(height):
        top, row, bottom = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        for x in range(width):
            low[x + 1], middle[x + 1], high[x + 1] = _sorted_three(top[x], row[x], bottom[x])
        for line in low, middle, high:
            line[0], line[-1] = line[1], line[-2]
        result = out[y]
        for x in range(width):
            result[x] = _sorted_three(
                max(low[x], low[x + 1], low[x + 2]),
                _sorted_three(middle[x], middle[x + 1], middle[x + 2])[1],
                min(high[x], high[x + 1], high[x + 2]),
            )[1]
        if len(mask):
            _blend(result, row, mask[y], False)
    return out


def _frozen(array: np.ndarray, dtype: type) -> np.ndarray:
    """One array type for every caller, or Numba would compile a kernel for each."""
    array = np.ascontiguousarray(array, dtype=dtype).view()
    array.flags.writeable = False
    return array


_NO_MASK = _frozen(np.empty((0, 0)), np.bool_)


def _operands(image: np.ndarray, mask: Mask) -> tuple[np.ndarray, np.ndarray]:
    if mask is None:
        return _frozen(image, np.float64), _NO_MASK
    if np.shape(mask) != image.shape:
        raise InputError(f"mask must have the image's shape {image.shape}, got {np.shape(mask)}")
    return _frozen(image, np.float64), _frozen(mask, np.bool_)


@functools.lru_cache(maxsize=32)
def _box(size: int, weight: float) -> np.ndarray:
    return np.array([np.ones(size), np.full(size, weight)])


def _separable(image: np.ndarray, weights: np.ndarray, how: int, mask: Mask) -> np.ndarray:
    rows, columns = (_mirrored_indices(length, weights.shape[1]) for length in image.shape)
    return _reduce(*_operands(image, mask), rows, columns, weights, how, np.empty(image.shape))


@functools.lru_cache(maxsize=32)
def _mirrored_indices(length: int, size: int) -> np.ndarray:
    return np.pad(np.arange(length), size // 2, mode="symmetric")


@numba.njit(cache=True, nogil=True)
def _blend(result: np.ndarray, image: np.ndarray, mask: np.ndarray, clip: bool) -> None:
    """Rounding can lift the average of a white window just above 1, hence `clip`."""
    low, high = (0.0, 1.0) if clip else (-np.inf, np.inf)
    for x in range(len(result)):
        new, old = min(max(result[x], low), high), image[x]
        result[x] = new if mask[x] else old


@numba.njit(cache=True, nogil=True)
def _subtract_squares(variance: np.ndarray, mean: np.ndarray) -> None:
    for x in range(len(mean)):
        variance[x] = max(variance[x] - mean[x] * mean[x], 0.0)


@numba.njit(inline="always")
def _fold(
    total: np.ndarray, flat: np.ndarray, starts: np.ndarray, weights: np.ndarray, how: int
) -> None:
    """Reduce the stretches of `flat` that begin at an odd number of `starts`, two at a time."""
    first, weight = flat[starts[0] :], weights[0]
    for x in range(len(total)):
        total[x] = weight * first[x] * (first[x] if how == _SQUARES else 1.0)
    for k in range(1, len(starts), 2):
        a, b, u, v = flat[starts[k] :], flat[starts[k + 1] :], weights[k], weights[k + 1]
        if how == _SUM:
            for x in range(len(total)):
                total[x] = total[x] + u * a[x] + v * b[x]
        elif how == _SQUARES:
            for x in range(len(total)):
                total[x] = total[x] + u * a[x] * a[x] + v * b[x] * b[x]
        elif how == _MIN:
            for x in range(len(total)):
                total[x] = min(total[x], a[x], b[x])
        else:
            for x in range(len(total)):
                total[x] = max(total[x], a[x], b[x])


@numba.njit(cache=True, nogil=True)
def _reduce(
    image: np.ndarray,
    mask: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    how: int,
    out: np.ndarray,
) -> np.ndarray:
    """Reduce down the columns into one line, then along that line, a row at a time."""
    size, width = weights.shape[1], image.shape[1]
    half, flat, starts, shifts = size // 2, image.ravel(), rows * width, np.arange(size)
    line = np.empty(len(columns))
    inside = line[half : half + width]
    for y in range(len(image)):
        _fold(inside, flat, starts[y : y + size], weights[0], how)
        for k in range(half):
            line[k], line[-1 - k] = inside[columns[k]], inside[columns[-1 - k]]
        _fold(out[y], line, shifts, weights[1], _SUM if how == _SQUARES else how)
        if len(mask):
            _blend(out[y], image[y], mask[y], how == _SUM)
    return out
