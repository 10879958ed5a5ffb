"""The values that stand for black and white in an array of any dtype."""

import numpy as np

# The whites of common encodings: floats from 0 to 1, and 8, 10, 12, 14 and 16 bits.
_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_LEAST_USE = 1 / 8
_SAMPLES = 10_000
_MOST_REACH = 1000


def extremes(pixels: np.ndarray) -> tuple[float, float]:
    """The least and greatest finite value; zeros if there is none."""
    finite = np.isfinite(pixels) if pixels.dtype.kind == "f" else np.True_
    values = pixels if finite.all() else pixels[finite]
    return (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)


def nominal_range(pixels: np.ndarray) -> tuple[float, float]:
    """Black and white: those of a common encoding that the data fits, or else its extremes.

    Examples
    --------
    >>> nominal_range(np.array([200, 3900], np.uint16))
    (0.0, 4095.0)
    >>> nominal_range(np.array([-2.5, 40.0]))
    (-2.5, 40.0)
    """
    if pixels.dtype == np.uint8:
        return 0.0, 255.0
    low, high = extremes(pixels)
    encodings = [(0, white) for white in _WHITES]
    if pixels.dtype.kind == "i":
        encodings.append((np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max))
    for black, white in encodings:
        fills = high - low >= _LEAST_USE * (white - black) or high == low
        if black <= low and high <= white and fills:
            return float(black), float(white)
    return _widened(low, high)


def working_range(pixels: np.ndarray) -> tuple[float, float]:
    """The values that a restorer sees as 0 and 1: 0 and 255 for 8 bits, or else the extremes.

    A no-data value such as -3e38 would leave the picture no precision, so the range reaches at
    most a thousand times as far as the picture's own.

    Examples
    --------
    >>> working_range(np.array([np.nan, -4.0, 6.0]))
    (-4.0, 6.0)
    """
    if pixels.dtype == np.uint8:
        return 0.0, 255.0
    low, high = extremes(pixels)
    if pixels.dtype.itemsize > 2:
        levels = np.unique(pixels.flat[:: pixels.size // _SAMPLES | 1])
        levels = levels[np.isfinite(levels)]
        if (tail := len(levels) // 10) > 0:
            dark, bright = float(levels[tail]), float(levels[-1 - tail])
            reach = _MOST_REACH * (bright - dark)
            low, high = max(low, dark - reach), min(high, bright + reach)
    return _widened(low, high)


def no_data(pixels: np.ndarray) -> np.ndarray:
    """Areas of a marker value far outside a (rows, columns, channels) picture.

    Lone values like it are spikes.
    """
    low, high = working_range(pixels)
    far = (pixels < np.float64(low)) | (pixels > np.float64(high))
    if not far.any():
        return np.broadcast_to(False, pixels.shape)
    from scipy import ndimage

    block = np.ones((3, 3, 1), bool)
    return ndimage.binary_propagation(ndimage.binary_erosion(far, block), block, far)


def _widened(low: float, high: float) -> tuple[float, float]:
    """A constant image still needs a range to divide by."""
    return low, high if high > low else low + max(1.0, abs(low))
