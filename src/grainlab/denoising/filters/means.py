"""Filters that average a window. Where a zero leaves a formula undefined, its limit is used."""

from typing import Annotated

import numpy as np

from grainlab.checks import Number, Positive, Rule, Window, checked
from grainlab.windows.arithmetic import exp, greater, log
from grainlab.windows.compiled import step
from grainlab.windows.formula import Formula
from grainlab.windows.statistics import gaussian_weights, window_mean

# Higher powers of a dark 16-bit pixel would overflow.
Order = Annotated[Number, Rule("a number from -50 to 50", lambda order: -50 <= order <= 50)]


@checked
def mean(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by the arithmetic mean of its window."""
    return window_mean(image, size, mask)


@checked
def gaussian(
    image: np.ndarray, mask: np.ndarray, *, size: Window = 3, sigma: Positive = 1.0
) -> np.ndarray:
    """Average the window with Gaussian weights; `sigma` is in pixels."""
    return window_mean(image, size, mask, weights=gaussian_weights(size, sigma))


@checked
def geometric(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by (∏ x)^(1/n) over its window of n pixels."""
    return _GEOMETRIC(image, size, mask)


@step
def _logarithm(x: float, _: float) -> float:
    return log(x)


@step
def _geometric(x: float, mean_logarithm: float, _: float, __: float) -> float:
    return exp(mean_logarithm)


# Logarithms, because the product of a large dark window would underflow.
_GEOMETRIC = Formula(_geometric, (_logarithm,))


@checked
def harmonic(image: np.ndarray, mask: np.ndarray, *, size: Window = 3) -> np.ndarray:
    """Replace each masked pixel by n / Σ (1/x) over its window of n pixels."""
    return _HARMONIC(image, size, mask)


@step
def _reciprocal(x: float, _: float) -> float:
    return 1 / x


@step
def _harmonic(x: float, mean_reciprocal: float, _: float, __: float) -> float:
    return 1 / mean_reciprocal


_HARMONIC = Formula(_harmonic, (_reciprocal,))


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
    return _CONTRAHARMONIC(image, size, mask, order)


@step
def _power(x: float, order: float) -> float:
    return exp(order * log(x) if order else 0.0)


@step
def _next_power(x: float, order: float) -> float:
    return x * _power(x, order)


@step
def _ratio(x: float, above: float, below: float, _: float) -> float:
    # 0/0 and ∞/∞ both come from zeros and both tend to 0; `greater` turns their NaN into that.
    return greater(above / below, 0.0)


_CONTRAHARMONIC = Formula(_ratio, (_next_power, _power))
