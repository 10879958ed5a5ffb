"""Filters that average a window. Where a zero leaves a formula undefined, its limit is used."""

from typing import Annotated

import numpy as np

from grainlab.checks import Number, Positive, Rule, Window, checked
from grainlab.windows import blend, correlate, window_mean, window_sum

# Higher powers of a dark 16-bit pixel would overflow.
Order = Annotated[Number, Rule("a number from -50 to 50", lambda order: bool(np.abs(order) <= 50))]


@checked
def mean(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by the arithmetic mean of its window."""
    return window_mean(image, size, mask)


@checked
def gaussian(
    image: np.ndarray, mask: np.ndarray, *, size: Window = 3, sigma: Positive = 1.0
) -> np.ndarray:
    """Average the window with Gaussian weights; `sigma` is in pixels."""
    weights = np.exp(-0.5 * np.square((np.arange(size) - size // 2) / sigma))
    weights /= weights.sum()
    return correlate(image, weights, weights, mask)


@checked
def geometric(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by (∏ x)^(1/n) over its window of n pixels."""
    # Logarithms, because the product of a large dark window would underflow.
    with np.errstate(divide="ignore"):
        means = window_mean(np.log(image), size)
    return blend(np.exp(means, out=means), image, mask)


@checked
def harmonic(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by n / Σ (1/x) over its window of n pixels."""
    with np.errstate(divide="ignore"):
        sums = window_sum(1 / image, size)
    return blend(np.divide(size**2, sums, out=sums), image, mask)


@checked
def contraharmonic(
    image: np.ndarray, mask: np.ndarray, *, size: Window = 3, order: Order = 1.5
) -> np.ndarray:
    """Replace each masked pixel by Σ x^(order + 1) / Σ x^order over its window.

    A positive order removes pepper and a negative one salt. Order 0 is the arithmetic mean and
    order −1 the harmonic mean.

    Examples
    --------
    >>> image = np.array([[0.5, 0.0, 0.5]])
    >>> contraharmonic(image, image == 0, order=1.5).round(6)
    array([[0.5, 0.5, 0.5]])
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        weights = np.power(image, order, dtype=np.float64)
        totals = window_sum(weights, size)
        ratio = window_sum(np.multiply(weights, image, out=weights), size)
        ratio /= totals
    # 0/0 and ∞/∞ both come from zeros and both tend to 0; `fmax` turns their NaN into that.
    return blend(np.fmax(ratio, 0, out=ratio), image, mask)
