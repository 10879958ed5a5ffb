"""Random-valued impulses: pixels that their neighbours predict too badly to be true.

Each pixel is either near its prediction or uniform over the image's range. The probabilities of
the two, the predictions and the density are refined in turn.
"""

import math

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from grainlab.windows.statistics import correlate

_PAD = 3
_BLOCK = 12
_SAMPLES = 12_000
_MOST_DENSITY = 0.75
_DENSE = 0.15  # Above this density every pixel is judged in every round.
_TRUSTED = 0.75  # Below even odds, a clean pixel repaired costs less than an impulse left.

# The error of a prediction follows Student's t with 4 degrees of freedom. Its scale adds up the
# disagreement of the neighbours, the mismatch of their patches, and a floor.
_DISAGREEMENT, _MISMATCH, _FLOOR = 0.27, 0.2, 0.005
_ALIKE = 0.014  # The mismatch at which a neighbour's weight falls to an eighth.

# The 5×5 neighbours lie in rows of 8, so that the loops over them are whole vectors.
_NEARNESS = np.zeros((5, 8), np.float32)
_NEARNESS[:, :5] = np.hypot(*np.mgrid[-2:3, -2:3]).clip(1) ** -1.35
_NEARNESS[2, 2] = 0


def survey(image: np.ndarray, known: np.ndarray) -> float:
    """Estimate the density of impulses from the pixels whose surroundings are quietest."""
    step = max(1, round(math.sqrt(image.size / _SAMPLES)))
    windows = sliding_window_view(np.pad(image, 2, "reflect"), (5, 5))
    windows = windows[::step, ::step][known[::step, ::step]].reshape(-1, 25)
    if len(windows) < 50:
        return 0.0
    around = np.sort(np.delete(windows, 12, axis=1), axis=1)
    spread = around[:, 18] - around[:, 5] + (around[:, 23] - around[:, 0]) / 4
    errors = np.rint(np.abs(windows[:, 12] - around[:, 12]) * 255).astype(int)
    # Blank paper vouches for a drawing's strokes; padding says nothing of a photograph.
    mostly_flat = (around[:, :12] == around[:, 12:]).any(axis=1)
    if mostly_flat[spread > 0].sum() < np.count_nonzero(spread) / 4:
        errors, spread = errors[spread > 0], spread[spread > 0]
    broad, strict = (errors[spread <= np.quantile(spread, share)] for share in (0.4, 0.06))
    near, far = np.quantile(broad, (0.15, 0.75))
    if far > 40 and near > (0.165 - 0.9 / math.sqrt(len(broad))) * far:
        return 0.0  # No pixels stand out as predictable: the image is all grain.
    density, least = _uniform_shares(broad, strict)
    if density > 2 * least + 5 / len(strict):
        return least  # Dense detail, such as small print, passed for impulses.
    # A fifth of uniform impulses land in the far fifth of the range. Lopsided grain does not.
    across = np.where(around[:, 12] < 0.5, windows[:, 12] > 0.8, windows[:, 12] < 0.2)
    return 0.0 if density > max(40 / len(across), 40 * across.mean()) else density


def _uniform_shares(*samples: np.ndarray) -> list[float]:
    """Fit each sample of errors with a core plus a uniform law, by EM; the latter's shares.

    Grain has a Gaussian core and detail a Laplacian one. Impulses are what neither explains.
    """
    counts = np.array([np.bincount(errors, minlength=256) for errors in samples])
    power = np.array([1, 2])[:, None, None]
    errors = np.arange(256.0) ** power
    uniform = np.linspace(2, 0.01, 256) / 256
    share, scale = np.array(0.3), 8.0**power
    for _ in range(40):
        core = np.exp(-np.minimum(errors / scale, 50))
        core = core * (1 - share) / core.sum(axis=2, keepdims=True)
        clean = counts * core / (core + share * uniform + 1e-60)
        total = clean.sum(axis=2, keepdims=True) + 1e-30
        share = (1 - total / counts.sum(axis=1, keepdims=True)).clip(0)
        scale = np.maximum(power * (clean * errors).sum(axis=2, keepdims=True) / total, 4.0**power)
    return share.min(axis=0).ravel().tolist()


def is_spattered_drawing(image: np.ndarray) -> bool:
    """Whether the picture is all 0 and 1, so that every value between them is an impulse.

    Such values spread evenly over the range, and ignore their neighbours. Those of a photograph
    under salt and pepper resemble each other, and those of smoothed edges keep together.
    """
    rows = image[:: image.size // 100_000 | 1]
    between = (rows > 0) & (rows < 1)
    count, share = np.count_nonzero(between), between.mean()
    rarer = min(np.mean(rows == 0), np.mean(rows == 1))
    if count < (1 if share < 0.01 else 100) or share > 0.65 or rarer < max(0.005, share / 50):
        return False
    values, beside = rows[between], np.roll(rows, 1, axis=1)[between]
    chance = 1 / math.sqrt(count)
    fifths = np.bincount((values * 4.999).astype(int), minlength=5) / count
    if np.abs(fifths - 0.2).max() > 0.01 + 1.5 * chance:
        return False
    pairs = (beside > 0) & (beside < 1)
    if pairs.mean() > 1.1 * share + 3 * chance * math.sqrt(share):
        return False
    products = (values - 0.5) * (beside - beside.mean())
    alike = np.abs(values - beside)[pairs] < 0.1
    follows = products.mean() > 0.002 + 0.5 * chance
    return not follows and bool(alike.sum() < 0.3 * alike.size + 3)


def find_impulses(
    image: np.ndarray, background: np.ndarray, known: np.ndarray, density: float
) -> np.ndarray:
    """Flag random-valued impulses among the `known` pixels of a 2-D image that spans 0 to 1.

    `background` is the image's local median and `density` the result of `survey`.
    """
    density = min(density, _MOST_DENSITY)
    residual = np.abs(image - background)
    suspect = known.copy()
    if density < _DENSE:
        # The rarer the impulses, the further off a pixel must be to be worth a look.
        suspect &= residual > min(0.1, 0.004 / math.sqrt(density))
    found = np.flatnonzero(suspect)
    rows, columns = np.divmod(found, image.shape[1])
    values = np.pad(image, _PAD)
    trust = np.pad(np.maximum(known, np.float32(0.05)), _PAD)
    estimate = np.pad(background, _PAD, "reflect")
    estimate[_PAD:-_PAD, _PAD:-_PAD] = image
    places = active = (rows + _PAD) * values.shape[1] + columns + _PAD
    doubt = 1 - 1 / (1 + (residual.take(found) * density / 0.03) ** 2)
    trust.put(places, 1 - doubt)
    estimate.put(places, image.take(found) * (1 - doubt) + background.take(found) * doubt)
    odds = density / (1 - density)
    for _ in range(3 + round(16 * density)):
        _judge(values, estimate, trust, active, odds * (1 + odds / 4))
        if density < _DENSE:
            active = active[trust.take(active) < 0.995]
    suspect.put(found, trust.take(places) < _TRUSTED)
    return _spare_strokes(suspect, image, residual, density) if density < _DENSE else suspect


def _spare_strokes(
    mask: np.ndarray, image: np.ndarray, residual: np.ndarray, density: float
) -> np.ndarray:
    """Where flags crowd far beyond the density, as in print, clear those with a like neighbour."""
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    blocks = np.zeros(np.floor_divide(mask.shape, _BLOCK) + 1)
    np.add.at(blocks, (rows // _BLOCK, columns // _BLOCK), 1)
    nearby = (correlate(blocks, np.ones(3), np.ones(3)) - blocks)[rows // _BLOCK, columns // _BLOCK]
    expected = 8 * _BLOCK**2 * density
    crowded = nearby > 1.5 * expected + 3 * math.sqrt(expected) + 2
    y, x = rows[crowded], columns[crowded]
    around = sliding_window_view(np.pad(image, 1, constant_values=np.inf), (3, 3))[y, x]
    alike = np.abs(around - image[y, x, None, None]) < 0.41 * residual[y, x, None, None]
    mask[y, x] = alike.sum(axis=(1, 2)) < 2
    return mask


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _judge(
    values: np.ndarray, estimate: np.ndarray, trust: np.ndarray, places: np.ndarray, odds: float
) -> None:
    """Update the probability that each pixel is clean, and the estimate of its true value.

    A neighbour predicts a pixel with a weight that grows with its nearness, with the trust in
    it, and with the likeness of the eight estimates around each of the two.
    """
    x, u, t, width = values.ravel(), estimate.ravel(), trust.ravel(), values.shape[1]
    nearness = _NEARNESS.ravel()
    block = np.zeros(64, np.float32)
    seen, trusted, mismatch = np.zeros((3, 40), np.float32)
    for i in places:
        for row in range(7):
            for k in range(7):
                block[row * 8 + k] = u[np.uintp(i + (row - 3) * width + k - 3)]
        for row in range(5):
            for k in range(5):
                at = np.uintp(i + (row - 2) * width + k - 2)
                seen[row * 8 + k], trusted[row * 8 + k] = x[at], t[at]
        mismatch[:] = 0
        for k in (0, 1, 2, 8, 10, 16, 17, 18):
            ours = block[18 + k]
            for j in range(40):
                # The pixel on trial, at 27, is no evidence for or against itself.
                mismatch[j] += abs(block[np.uintp(j + k)] - ours) * np.float32(j + k != 27)
        total = mean = square = apart = np.float32(0)
        for j in range(40):
            likeness = np.float32(8 * _ALIKE) / (np.float32(8 * _ALIKE) + mismatch[j])
            weight = nearness[j] * trusted[j] * likeness * likeness * likeness
            total += weight
            mean += weight * seen[j]
            square += weight * seen[j] * seen[j]
            apart += weight * mismatch[j]
        total += np.float32(1e-30)
        mean /= total
        disagreement = math.sqrt(abs(square / total - mean * mean))
        scale = _DISAGREEMENT * disagreement + _MISMATCH * apart / (8 * total) + _FLOOR
        tail = 1 + ((x[i] - mean) / scale) ** 2 / 4
        likelihood = 0.4 / (scale * tail * tail * math.sqrt(tail))
        t[i] = likelihood / (likelihood + odds)
        u[i] = mean + t[i] * (x[i] - mean)
