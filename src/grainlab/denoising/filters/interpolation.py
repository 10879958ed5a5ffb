"""A fill that reads only unflagged pixels: a smooth surface through them, bent along edges."""

import numba
import numpy as np

from grainlab.checks import Natural, checked
from grainlab.windows.compiled import at

_PAD = 3
_STRETCH = 2**14
_OVER_RELAXATION = 1.3
_TENSION = 0.1  # A little of Laplace's equation keeps wide holes from bulging.
_CUBIC = 0.15  # 0 is linear and 1/6 is cubic, which rings a little.
_DIAGONAL = 0.8
_FLAT = 0.03  # Bends below this share of the range, in all, are grain and favour no direction.


@checked
def interpolate(image: np.ndarray, mask: np.ndarray, *, rounds: Natural = 2) -> np.ndarray:
    """Fill the masked pixels by edge-directed biharmonic interpolation.

    A biharmonic surface through the unmasked pixels is found from coarse to fine. Each round
    then measures how much it bends along the rows, columns and diagonals near a masked pixel,
    and interpolates again, mostly along the directions that bend least.

    Parameters
    ----------
    image : (rows, columns) array
    mask : (rows, columns) bool array
        The pixels to replace. Their values are never read, unless every pixel is masked.
    rounds : int
        Edge-directed rounds; 0 leaves the plain biharmonic surface.

    Returns
    -------
    (rows, columns) array
        Filled values stay within the range of the unmasked ones.

    Examples
    --------
    >>> ramp = np.tile(np.arange(9) / 8, (9, 1))
    >>> mask = np.zeros((9, 9), bool)
    >>> mask[4, 4] = True
    >>> print(interpolate(np.where(mask, 1.0, ramp), mask)[4, 4].round(3))
    0.5
    """
    if mask.all() or not mask.any():
        return np.array(image, np.float64)
    padded = _fill(image, np.ascontiguousarray(mask, bool), rounds)
    return np.ascontiguousarray(padded[_PAD:-_PAD, _PAD:-_PAD])


def _fill(image: np.ndarray, mask: np.ndarray, rounds: int) -> np.ndarray:
    """The filled image, padded. Holes too wide for relaxation start from a half-size fill."""
    padded = np.ascontiguousarray(np.pad(np.asarray(image, np.float64), _PAD))
    holes = np.flatnonzero(mask)
    rows, columns = np.divmod(_staggered(holes), mask.shape[1])
    holes = (rows + _PAD) * padded.shape[1] + columns + _PAD
    padded.put(holes, image.flat[np.argmin(mask)])
    low, high = padded[_PAD:-_PAD, _PAD:-_PAD].min(), padded[_PAD:-_PAD, _PAD:-_PAD].max()
    deep = _start_from_neighbours(padded, mask, rows, columns)
    if deep.any():
        coarse = _fill(*_halve(image, mask), 0)
        y, x = rows[deep], columns[deep]
        # The four coarse pixels around a fine one; relaxation evens out the steps.
        near = [coarse[(y + i) // 2 + _PAD, (x + j) // 2 + _PAD] for i in (-1, 1) for j in (-1, 1)]
        padded[y + _PAD, x + _PAD] = np.mean(near, axis=0)
    # The further apart the known pixels, the longer their values take to spread.
    sweeps = 10 if deep.any() else 5
    _relax(padded, holes, low, high, rounds, sweeps)
    return padded


def _staggered(holes: np.ndarray) -> np.ndarray:
    """The order of a sweep: every fourth hole in turn, within stretches that stay in the cache.

    Neighbours that followed one another would each wait for the last one's result.
    """
    whole = len(holes) - len(holes) % _STRETCH
    stretches = holes[:whole].reshape(-1, _STRETCH // 4, 4).swapaxes(1, 2).ravel()
    return np.concatenate([stretches, *(holes[whole + k :: 4] for k in range(4))])


def _halve(image: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the unmasked pixels in each 2×2 block, and the blocks that have none."""

    def block_sums(values: np.ndarray) -> np.ndarray:
        even = np.pad(values, [(0, side % 2) for side in values.shape])
        return even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2]

    counts = block_sums((~mask).astype(np.uint8))
    return block_sums(np.where(mask, 0.0, image)) / np.maximum(counts, 1), counts == 0


@numba.njit(cache=True, nogil=True)
def _start_from_neighbours(
    padded: np.ndarray, mask: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Set each hole to its unmasked neighbours' mean; return the holes that have none."""
    height, width = mask.shape
    deep = np.zeros(rows.size, np.bool_)
    for n in range(rows.size):
        total, count, radius = 0.0, 0, 0
        while count == 0 and radius < 2:
            radius += 1
            for y in range(max(rows[n] - radius, 0), min(rows[n] + radius + 1, height)):
                for x in range(max(columns[n] - radius, 0), min(columns[n] + radius + 1, width)):
                    known = not mask[at(y), at(x)]
                    total += known * padded[at(y + _PAD), at(x + _PAD)]
                    count += known
        deep[n] = count == 0
        padded[rows[n] + _PAD, columns[n] + _PAD] = total / max(count, 1)
    return deep


# Free to reorder the sums, LLVM would gather their terms into vectors, at twice the cost.
@numba.njit(cache=True, nogil=True, fastmath={"contract", "nnan", "nsz"}, error_model="numpy")
def _relax(
    padded: np.ndarray, holes: np.ndarray, low: float, high: float, rounds: int, sweeps: int
) -> None:
    """Gauss-Seidel sweeps over the holes, which are flat indices into the padded image."""
    u, w = padded.ravel(), padded.shape[1]
    weights = np.empty((holes.size if rounds else 0, 4), np.float32)
    # Every other pixel of the 5×5 window.
    around = np.array([(k // 5 - 2) * w + k % 5 - 2 for k in range(0, 25, 2)])
    floor = (_FLAT * (high - low)) ** 2 + 1e-30
    for _ in range(sweeps):
        _extend_edges(padded)
        for i in holes:
            sides = _pair(u, i, 1) + _pair(u, i, w)
            corners = _pair(u, i, w + 1) + _pair(u, i, w - 1)
            far = _pair(u, i, 2) + _pair(u, i, 2 * w)
            value = ((8 + _TENSION) * sides - 2 * corners - far) / (20 + 4 * _TENSION)
            old = u[at(i)]
            u[at(i)] = min(max(old + _OVER_RELAXATION * (value - old), low), high)
    for _ in range(rounds):
        _extend_edges(padded)
        for n, i in enumerate(holes):
            across = down = falling = rising = floor
            for k in range(13):
                near = i + around[k]
                twice = 2 * u[at(near)]
                across += (_pair(u, near, 1) - twice) ** 2
                down += (_pair(u, near, w) - twice) ** 2
                falling += (_pair(u, near, w + 1) - twice) ** 2
                rising += (_pair(u, near, w - 1) - twice) ** 2
            across, down = 1 / across**2, 1 / down**2
            falling, rising = _DIAGONAL / falling**2, _DIAGONAL / rising**2
            share = 1 / (across + down + falling + rising)
            weights[n, 0], weights[n, 1] = share * across, share * down
            weights[n, 2], weights[n, 3] = share * falling, share * rising
        for _ in range(sweeps):
            for n, i in enumerate(holes):
                straight = weights[n, 0] * _cubic(u, i, 1) + weights[n, 1] * _cubic(u, i, w)
                slant = weights[n, 2] * _cubic(u, i, w + 1) + weights[n, 3] * _cubic(u, i, w - 1)
                u[at(i)] = min(max(straight + slant, low), high)


@numba.njit(inline="always")
def _cubic(u: np.ndarray, i: int, step: int) -> float:
    """The value at `i` from the four pixels in line with it."""
    return (0.5 + _CUBIC) * _pair(u, i, step) - _CUBIC * _pair(u, i, 2 * step)


@numba.njit(inline="always")
def _pair(u: np.ndarray, i: int, step: int) -> float:
    return u[at(i - step)] + u[at(i + step)]


@numba.njit(cache=True, nogil=True)
def _extend_edges(padded: np.ndarray) -> None:
    height, width = padded.shape
    for k in range(_PAD):
        for y in range(_PAD, height - _PAD):
            padded[y, k], padded[y, -1 - k] = padded[y, _PAD], padded[y, -1 - _PAD]
    for k in range(_PAD):
        for x in range(width):
            padded[k, x], padded[-1 - k, x] = padded[_PAD, x], padded[-1 - _PAD, x]
