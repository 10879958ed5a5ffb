"""Gaussian smoothing in float32, for loops that need it many times."""

import functools

import numpy as np
from numba import njit


def blur(planes: np.ndarray, sigma: float, *, hollow: bool = False) -> np.ndarray:
    """Smooth over the last two axes, mirrored at the border; `hollow` leaves each centre out.

    It equals `scipy.ndimage.gaussian_filter` with ``truncate=2.5``, but uses vector instructions.
    """
    taps = _taps(sigma)
    stack = np.require(planes, np.float32, ["C", "W"]).reshape(-1, *planes.shape[-2:])
    rows, columns = (_mirrored(n, len(taps) - 1) for n in stack.shape[1:])
    out = np.empty_like(stack)
    _convolve(stack, taps, rows, columns, out)
    if hollow:
        centre = taps[0] ** 2
        out /= centre
        out -= stack
        out *= centre / (1 - centre)
    return out.reshape(planes.shape)


@functools.lru_cache(32)
def _taps(sigma: float) -> np.ndarray:
    """The kernel from its centre outwards."""
    half = np.exp(-0.5 * (np.arange(int(2.5 * sigma + 0.5) + 1) / sigma) ** 2)
    return (half / (2 * half.sum() - 1)).astype(np.float32)


@functools.lru_cache(32)
def _mirrored(length: int, radius: int) -> np.ndarray:
    return np.pad(np.arange(length), radius, "symmetric")


@njit(cache=True, nogil=True, fastmath={"contract"})
def _convolve(
    stack: np.ndarray, taps: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    radius, width = taps.size - 1, stack.shape[2]
    line = np.empty(columns.size, np.float32)
    inner = line[radius:]
    for k in range(len(stack)):
        for i in range(stack.shape[1]):
            middle, result, tap = stack[k, i], out[k, i], taps[0]
            for j in range(width):
                inner[j] = tap * middle[j]
            for r in range(1, radius + 1):
                above, below = stack[k, rows[i + radius - r]], stack[k, rows[i + radius + r]]
                tap = taps[r]
                for j in range(width):
                    inner[j] += tap * (above[j] + below[j])
            for j in range(radius):
                line[j] = inner[columns[j]]
                line[-1 - j] = inner[columns[-1 - j]]
            tap = taps[0]
            for j in range(width):
                result[j] = tap * inner[j]
            for r in range(1, radius + 1):
                left, right, tap = line[radius - r :], line[radius + r :], taps[r]
                for j in range(width):
                    result[j] += tap * (left[j] + right[j])
