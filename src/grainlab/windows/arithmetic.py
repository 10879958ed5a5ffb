"""Arithmetic that vectorises. A call to the C library's `log` or `exp` keeps a loop scalar."""

import math

import numpy as np

from grainlab.windows.compiled import step

_TINY = float(np.finfo(float).tiny)
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))
_LN2 = math.log(2)
_ATANH = tuple(2 / k for k in range(19, 0, -2))
_TAYLOR = tuple(1 / math.factorial(k) for k in range(12, -1, -1))


@step
def lesser(a: float, b: float) -> float:
    """`min` as one instruction: the built-in spends two more on NaN."""
    return a if a < b else b


@step
def greater(a: float, b: float) -> float:
    """`max` as one instruction. If either is NaN, the result is `b`."""
    return a if a > b else b


@step
def log(x: float) -> float:
    """The natural logarithm of a finite number, or −∞ for one below 1e-308.

    With x = 2^k m and m between √½ and √2, it is k ln 2 + 2 atanh((m − 1) / (m + 1)).
    """
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_HALF) >> 52
    m = np.int64(bits - (k << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    # Adding x − x passes on a NaN.
    return -np.inf if x < _TINY else np.int32(k) * _LN2 + s * _polynomial(_ATANH, s * s) + (x - x)


@step
def exp(x: float) -> float:
    """The exponential, as 2^k exp(x − k ln 2), or 0 where that would be below 1e-307."""
    k = np.rint(greater(lesser(x, 709.0), -708.0) * (1 / _LN2))
    scale = np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)
    value = scale * _polynomial(_TAYLOR, x - k * _LN2)
    return 0.0 if x < -708 else np.inf if x > 709 else value


@step
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for k in range(1, len(coefficients)):
        total = total * x + coefficients[k]
    return total
