"""Formulas over window averages, computed in one pass through the image."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numba
import numpy as np

from grainlab.stopwatch import loading
from grainlab.windows.arithmetic import greater, lesser
from grainlab.windows.borders import Mask, flags, mirrored_indices
from grainlab.windows.compiled import Function, aligned, at, kernel, step

Three = tuple[int, int, int]
Taps = tuple[float, float, float]


@step
def value(x: float, _: float) -> float:
    """The term that is the pixel itself."""
    return x


@step
def square(x: float, _: float) -> float:
    """The term x²."""
    return x * x


@step
def total(values: Taps, weights: Taps) -> float:
    """The fold that adds values under their weights."""
    return weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2]


@step
def least(values: Taps, weights: Taps) -> float:
    """The fold that keeps the least value."""
    return lesser(lesser(values[0], values[1]), values[2])


@step
def greatest(values: Taps, weights: Taps) -> float:
    """The fold that keeps the greatest value."""
    return greater(greater(values[0], values[1]), values[2])


@step
def plain(x: float, first: float, second: float, _: float) -> float:
    """The result that is the first term's fold."""
    return first


@dataclass(frozen=True)
class Formula:
    """A pixel's result as a function of one or two terms, each folded over its window.

    All the functions are `step` functions of numbers. Their last argument, p, is the `parameter`
    of the call.

    Attributes
    ----------
    result
        ``(x, first, second, p)``, from the pixel and the folded terms.
    terms
        ``(x, p)``, from one pixel of the window.
    folds
        How each term is gathered. By default it is averaged.

    Examples
    --------
    >>> Formula(plain, (square,))(np.array([[0.0, 3.0, 0.0, 0.0]]), 3)
    array([[3., 3., 3., 0.]])
    """

    result: Function = plain
    terms: tuple[Function, ...] = (value,)
    folds: tuple[Function, ...] = (total,)
    dtype: type = np.float64

    def __call__(
        self,
        image: np.ndarray,
        size: int,
        mask: Mask = None,
        parameter: float = 0.0,
        *,
        weights: np.ndarray | None = None,
        out: np.ndarray | None = None,
    ) -> np.ndarray:
        """Apply the formula to windows of `size`.

        `weights` has two rows, for a window's rows and its columns. Under a `mask`, averages are
        clipped to [0, 1], since rounding can lift that of a white window just above 1.
        """
        image = np.ascontiguousarray(image, self.dtype)
        rows, columns, box = _window(image.shape, size, self.dtype)
        out = np.empty(image.shape, self.dtype) if out is None else out
        weights = box if weights is None else np.ascontiguousarray(weights, self.dtype)
        if size == 1:
            # Values are folded three at a time, so a lone pixel is read as three parts.
            weights = weights * np.array([0.5, 0.25, 0.25], self.dtype)
        self._kernel(image, flags(mask, image), rows, columns, weights, parameter, out)
        return out

    @functools.cached_property
    @loading()
    def _kernel(self) -> Callable[..., None]:
        real = numba.from_dtype(self.dtype)
        image, mask = (numba.types.Array(kind, 2, "C", True) for kind in (real, numba.bool_))
        indices, plane = numba.uintp[::1], real[:, ::1]
        signature = numba.void(image, mask, indices, indices, plane, real, plane)
        steps = self.result, self.terms[0], self.terms[-1], self.folds[0], self.folds[-1]
        slide = _slider(*steps, len(self.terms) > 1 or len(self.folds) > 1, self.dtype)
        return kernel(slide, steps, signature)


@functools.lru_cache(maxsize=64)
def _window(shape: tuple[int, ...], size: int, dtype: type) -> tuple[np.ndarray, ...]:
    rows, columns = (mirrored_indices(length, size) for length in shape)
    return rows, columns, np.array([np.full(size, 1 / size**2), np.ones(size)], dtype)


def _slider(
    result: Function,
    term: Function,
    other_term: Function,
    fold: Function,
    other_fold: Function,
    two: bool,
    real: type,
) -> Function:
    """The kernel of one formula. It folds down the last few rows, and then along the result."""
    low, high = (real(0), real(1)) if fold is total else (real(-np.inf), real(np.inf))

    def slide(
        image: np.ndarray,
        mask: np.ndarray,
        rows: np.ndarray,
        columns: np.ndarray,
        weights: np.ndarray,
        p: float,
        out: np.ndarray,
    ) -> None:
        (height, width), size = image.shape, len(rows) - len(image) + 1
        half, last = size // 2, weights.shape[1] - 1
        # A term's lines are a ring of `size` rows, two for partial folds, and the ring's fold.
        stride = (len(columns) + 31) // 16 * 16
        spare, other = size * stride, (size + 3) * stride * two
        line = spare + 2 * stride + -half % 16
        lines = aligned(other + (size + 3) * stride, real)
        lines[:] = 0
        starts = np.empty(last + 1, np.intp)

        def folded(x: int, three: Three, taps: Taps) -> tuple[float, float]:
            first = fold(_read(lines, three, x), taps)
            return first, other_fold(_read(lines, three, other + x), taps)

        def store(to: int, three: Three, taps: Taps) -> None:
            for x in range(width):
                lines[at(to + x)] = folded(x, three, taps)[0]
            for x in range(width if two else 0):
                lines[at(other + to + x)] = folded(x, three, taps)[1]

        def down_to_three(axis: int) -> tuple[Three, Taps]:
            """Fold the lines at `starts` until three are left."""
            start, tap = starts[0], weights[axis, 0]
            for k in range(1, last - 1, 2):
                to = spare + k // 2 % 2 * stride
                taps = tap, weights[axis, k], weights[axis, k + 1]
                store(to, (start, starts[k], starts[k + 1]), taps)
                start, tap = to, real(1)
            taps = tap, weights[axis, last - 1], weights[axis, last]
            return (start, starts[last - 1], starts[last]), taps

        for y in range(1 - size, height):
            row, new = rows[y + size - 1], (y + size - 1) % size * stride
            for k in range(last + 1):
                start = new + min(k + 1, size) * stride
                starts[k] = start - spare * (start >= spare)
            three, taps = down_to_three(0)
            for x in range(width):
                pixel = image[row, x]
                lines[at(new + x)] = term(pixel, p)
                if two:
                    lines[at(other + new + x)] = other_term(pixel, p)
                else:
                    lines[at(line + half + x)] = folded(x, (three[0], three[1], new), taps)[0]
            if y >= 0:
                if two:
                    # In the loop above, these would be more arrays than LLVM checks for overlap.
                    store(line + half, three, taps)
                for k in range(2 * half):
                    x = k if k < half else k + width
                    source = line + half + np.intp(columns[x])
                    lines[line + x], lines[other + line + x] = lines[source], lines[other + source]
                for k in range(last + 1):
                    starts[k] = line + min(k, size - 1)
                # `middle` is y. Seeing y start below 0, LLVM would fear that `out` overlaps the
                # array before it, and keep the loop scalar.
                (three, taps), middle = down_to_three(1), rows[y + half]
                for x in range(width):
                    pixel = image[middle, x]
                    first, second = folded(x, three, taps)
                    found = result(pixel, first, second, p)
                    if len(mask):
                        found = greater(low, lesser(high, found))
                        found = found if mask[middle, x] else pixel
                    out[middle, x] = found

    return slide


@step
def _read(lines: np.ndarray, starts: Three, x: int) -> Taps:
    return lines[at(starts[0] + x)], lines[at(starts[1] + x)], lines[at(starts[2] + x)]
