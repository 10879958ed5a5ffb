"""The adaptive centre-weighted median filter (Chen and Wu, 2001), as a detector and a filter.

The filter is recursive: a 3×3 window reads the pixels above and to its left as repaired.
"""

from collections.abc import Sequence
from typing import Annotated

import numba
import numpy as np

from grainlab.checks import NonNegative, Rule, checked
from grainlab.windows.borders import mirrored

Deltas = Annotated[
    Sequence[float], Rule("a list of four grey levels", lambda v: np.shape(v) == (4,))
]


@checked
def detect(
    image: np.ndarray, *, s: NonNegative = 0.3, deltas: Deltas = (40, 25, 10, 5)
) -> np.ndarray:
    """Flag a pixel that is far from any of the medians that count it 1, 3, 5 and 7 times.

    The k-th threshold is `s` times the window's median absolute deviation, plus ``deltas[k]``
    grey levels (of 255).
    """
    mask, limits = np.zeros(image.shape, bool), (np.array(deltas, np.float64) + 1e-9) / 255
    _scan(np.ascontiguousarray(mirrored(image, 3)), mask, float(s), limits)
    return mask


def repair(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Replace each masked pixel by its recursive 3×3 median."""
    padded = np.ascontiguousarray(mirrored(image, 3))
    _scan(padded, np.array(mask, bool, order="C"), 0.0, np.empty(0))
    return padded[1:-1, 1:-1]


@numba.njit(cache=True, nogil=True)
def _scan(padded: np.ndarray, mask: np.ndarray, s: float, limits: np.ndarray) -> None:
    """Repair the masked pixels in reading order; given `limits`, also add to the mask."""
    window = np.empty(9)
    for y, x in np.ndindex(mask.shape):
        if not (len(limits) or mask[y, x]):
            continue
        for k in range(9):
            value, place = padded[y + k // 3, x + k % 3], k
            while place and window[place - 1] > value:
                window[place] = window[place - 1]
                place -= 1
            window[place] = value
        centre, median = padded[y + 1, x + 1], window[4]
        # The five values nearest the median are adjacent in order, and the furthest is the MAD.
        deviation = np.inf
        for k in range(5):
            deviation = min(deviation, max(median - window[k], window[k + 4] - median))
        for k in range(len(limits)):
            weighted_median = min(max(centre, window[4 - k]), window[4 + k])
            mask[y, x] |= abs(weighted_median - centre) > s * deviation + limits[k]
        if mask[y, x]:
            padded[y + 1, x + 1] = median
