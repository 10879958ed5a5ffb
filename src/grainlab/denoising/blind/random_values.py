"""Random-valued impulses: pixels that their neighbours predict too badly to be true.

Each pixel is either near its prediction or uniform over the image's range. The probabilities of
the two and the predictions are refined in turn.
"""

import math

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from grainlab.denoising.blind import fitted
from grainlab.denoising.blind.grain import Grain, Sample
from grainlab.denoising.blind.neighbours import at_most, quantile

_PEAK = 0.375  # The density of Student's t with 4 degrees of freedom, at 0.
_SIZE = 5
_PAD = _SIZE // 2 + 1
_ROW = 8  # A window's rows lie this far apart, so that the loops over them are whole vectors.
_CENTRE, _CELLS = _PAD * (_ROW + 1), _SIZE * _ROW
_PATCH = tuple(y * _ROW + x for y, x in np.ndindex(3, 3) if (y, x) != (1, 1))


def random_density(sample: Sample) -> float:
    """The density of random values, counted among the pixels with calm surroundings.

    Such values spread evenly all the way from a pixel's level to the far end of the range.
    The tail of any grain thins out on the way, and so does the picture's own detail.
    """
    estimates: list[float] = []
    for share in (fitted.CALM, fitted.CALMEST):
        calm = np.flatnonzero(sample.clutter <= quantile(sample.clutter, share))
        values, levels, _, lone = (each[calm] for each in sample)
        reach = (levels < 1 / 2) - levels
        # The quarters of the way. Clipped grain piles up at its very end, which is left out.
        quarters = (4 * (values - levels) / reach).clip(0).astype(int)
        _, _, third, last, *_ = np.bincount(quarters, minlength=_SIZE).tolist()
        _, lone_second, *lone_beyond = np.bincount(quarters[lone], minlength=_SIZE).tolist()
        even = 2 * third < 3 * at_most(last)
        if not (
            estimates or (even and sum(lone_beyond) > max(4 + lone_second, (third + last) / 4))
        ):
            return 0.0
        count = at_most(third + last) if estimates else third + last
        estimates.append(2 * count / float(np.abs(reach).sum()))
    if not third + last and estimates[1] < estimates[0]:
        return 0.0  # The calmest pixels should have had some. These are dots among other marks.
    # If the other pixels do not keep near their level, even the calmest, the image is all grain.
    density, core = min(*estimates, 3 / 4), np.mean(np.abs(values - levels) < fitted.CORE)
    return density if core > max(1 / 3, 1 - density - fitted.STRAY) else 0.0


def find_random_values(
    image: np.ndarray, background: np.ndarray, known: np.ndarray, density: float
) -> np.ndarray:
    """Flag impulses among the `known` pixels of a 2-D image that spans 0 to 1.

    `background` is the image's local median, and `density` is from `random_density`.
    """
    residual, suspect, sparse = np.abs(image - background), known.copy(), density < fitted.SPARSE
    if sparse:
        suspect &= residual > min(fitted.CORE, fitted.SUSPECT / math.sqrt(density))
    found = np.flatnonzero(suspect)
    rows, columns = np.divmod(found, image.shape[1])
    values, trust = (
        np.pad(image, _PAD),
        np.pad(np.maximum(known, np.float32(fitted.CORE / 2)), _PAD),
    )
    estimate = np.pad(background, _PAD, "reflect")
    estimate[_PAD:-_PAD, _PAD:-_PAD] = image
    places = active = (rows + _PAD) * values.shape[1] + columns + _PAD
    doubt = 1 - 1 / (1 + (residual.take(found) * density / fitted.DOUBT) ** 2)
    trust.put(places, 1 - doubt)
    estimate.put(places, image.take(found) * (1 - doubt) + background.take(found) * doubt)
    nearness = np.zeros((_SIZE, _ROW), np.float32)
    nearness[:, :_SIZE] = np.hypot(*np.indices((_SIZE, _SIZE)) - 2).clip(1) ** -fitted.NEARNESS
    nearness[2, 2] = 0
    scales = np.array([fitted.DISAGREEMENT, fitted.MISMATCH, fitted.FLOOR, fitted.ALIKE], "f4")
    odds = density / (1 - density)
    for _ in range(3 + round(fitted.ROUNDS * density)):
        _judge(
            values,
            estimate,
            trust,
            active,
            odds * (1 + fitted.ODDS * odds),
            nearness.ravel(),
            scales,
        )
        if sparse:
            active = active[trust.take(active) < 1 - fitted.FLOOR]
    suspect.put(found, trust.take(places) < fitted.TRUSTED)
    return suspect


def without_signal(
    mask: np.ndarray, image: np.ndarray, background: np.ndarray, grain: Grain
) -> np.ndarray:
    """Clear the flags that the grain, a true point or a drawing's strokes explain."""
    y, x = np.nonzero(mask & (np.abs(image - background) > grain.limit(grain.sigmas.min())))
    windows = sliding_window_view(np.pad(image, 2, "reflect"), (_SIZE, _SIZE))[y, x]
    light = (windows.T - background[y, x]) / (image - background)[y, x]
    # A point lights all four sides of its centre, which is this pixel or a brighter neighbour.
    centres = light[1:-1, 1:-1]
    detail = np.sort(np.abs(light).reshape(_SIZE**2, y.size), axis=0)[_SIZE**2 // 2]
    lit = centres >= np.maximum(1, fitted.POINT * detail)
    for a, b in ((light[:-2, 1:-1], light[2:, 1:-1]), (light[1:-1, :-2], light[1:-1, 2:])):
        lit &= (np.minimum(a, b) > fitted.SHARP**2 * centres) & (
            a * b > (fitted.LIT * centres) ** 2
        )
    signal = lit.any(axis=(0, 1))
    # Strokes show as flags that resemble a neighbour far more often than impulses would.
    twins = (np.abs(centres - 1) < 1 / 4).sum(axis=(0, 1)) > 1
    if twins.sum() > (fitted.TWINS + 3 * y.size / mask.size) * y.size:
        signal |= twins | grain.absent
    kept = np.zeros_like(mask)
    kept[y, x] = ~signal
    return kept


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _judge(
    values: np.ndarray,
    estimate: np.ndarray,
    trust: np.ndarray,
    places: np.ndarray,
    odds: float,
    nearness: np.ndarray,
    scales: np.ndarray,
) -> None:
    """Update the probability that each pixel is clean, and the estimate of its true value.

    A neighbour predicts a pixel with a weight that grows with its nearness, with the trust in
    it, and with the likeness of the eight estimates around each of the two. The prediction's
    error follows Student's t with 4 degrees of freedom.
    """
    x, u, t, width = values.ravel(), estimate.ravel(), trust.ravel(), values.shape[1]
    of_disagreement, of_mismatch, floor, alike = scales
    block = np.zeros(_ROW * _ROW, np.float32)
    seen, trusted, mismatch = np.zeros((3, _CELLS), np.float32)
    for i in places:
        for row in range(_SIZE + 2):
            for k in range(_SIZE + 2):
                block[row * _ROW + k] = u[np.uintp(i + (row - _PAD) * width + k - _PAD)]
        for row in range(_SIZE):
            for k in range(_SIZE):
                at = np.uintp(i + (row - 2) * width + k - 2)
                seen[row * _ROW + k], trusted[row * _ROW + k] = x[at], t[at]
        mismatch[:] = 0
        for k in _PATCH:
            ours = block[_CENTRE - _ROW - 1 + k]
            for j in range(_CELLS):
                # The pixel on trial is no evidence for or against itself.
                mismatch[j] += abs(block[np.uintp(j + k)] - ours) * np.float32(j + k != _CENTRE)
        total = mean = square = apart = np.float32(0)
        for j in range(_CELLS):
            likeness = alike / (alike + mismatch[j])
            weight = nearness[np.uintp(j)] * trusted[j] * likeness * likeness * likeness
            total += weight
            mean += weight * seen[j]
            square += weight * seen[j] * seen[j]
            apart += weight * mismatch[j]
        total += np.finfo(np.float32).tiny
        mean /= total
        disagreement = math.sqrt(abs(square / total - mean * mean))
        scale = of_disagreement * disagreement + of_mismatch * apart / (len(_PATCH) * total) + floor
        tail = 1 + ((x[i] - mean) / scale / 2) ** 2
        likelihood = _PEAK / (scale * tail * tail * math.sqrt(tail))
        t[i] = likelihood / (likelihood + odds)
        u[i] = mean + t[i] * (x[i] - mean)
