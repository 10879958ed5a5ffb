"""Filters that average a window. Where a zero leaves a formula undefined, its limit is used."""

from typing import Annotated

import numpy as np

from grainlab.checks import Number, Positive, Rule, Window, checked
from grainlab.denoising.windows import correlate, window_mean, window_sum

# Higher powers of a dark 16-bit pixel would overflow.
Order = Annotated[Number, Rule("a number from -50 to 50", lambda order: bool(np.abs(order) <= 50))]


@checked
def mean(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by the arithmetic mean of its window."""
    return _averaged(image, mask, window_mean(image, size))


@checked
def gaussian(
    image: np.ndarray, mask: np.ndarray, *, size: Window = 3, sigma: Positive = 1.0
) -> np.ndarray:
    """Average the window with Gaussian weights; `sigma` is in pixels."""
    weights = np.exp(-0.5 * np.square((np.arange(size) - size // 2) / sigma))
    weights /= weights.sum()
    return _averaged(image, mask, correlate(image, weights, weights))


@checked
def geometric(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by (∏ x)^(1/n) over its window of n pixels."""
    # Logarithms, because the product of a large dark window would underflow.
    with np.errstate(divide="ignore"):
        return _averaged(image, mask, np.exp(window_mean(np.log(image), size)))


@checked
def harmonic(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by n / Σ (1/x) over its window of n pixels."""
    with np.errstate(divide="ignore"):
        return _averaged(image, mask, size**2 / window_sum(1 / image, size))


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
        weights = image**order
        ratio = window_sum(weights * image, size) / window_sum(weights, size)
    # 0/0 and ∞/∞ both come from zeros and both tend to 0; `fmax` turns their NaN into that.
    return _averaged(image, mask, np.fmax(ratio, 0))


def _averaged(image: np.ndarray, mask: np.ndarray, averages: np.ndarray) -> np.ndarray:
    """Put the averages in place. Rounding can lift that of a white window just above 1."""
    return np.where(mask, averages.clip(0, 1, out=averages), image)
