"""Scores of a restored image, a detector's mask and a segmenter's labels. Images are in [0, 1]."""

import math

import numba
import numpy as np

from grainlab.checks import InputError

_SSIM_WINDOW = 7
_C1, _C2 = 0.01**2, 0.03**2


def mse(clean: np.ndarray, image: np.ndarray) -> float:
    """Mean squared error on the 0-255 scale (equation 15)."""
    error = np.asarray(image - clean)
    return float(np.square(error, out=error).mean()) * 255**2


def mae(clean: np.ndarray, image: np.ndarray) -> float:
    """Mean absolute error on the 0-255 scale (equation 17)."""
    error = np.asarray(image - clean)
    return float(np.abs(error, out=error).mean()) * 255


def psnr(clean: np.ndarray, image: np.ndarray) -> float:
    """Peak signal-to-noise ratio in dB (equation 16); infinite for equal images.

    Examples
    --------
    >>> round(psnr(np.zeros((2, 2)), np.full((2, 2), 0.1)), 6)
    20.0
    """
    return _decibels(mse(clean, image))


def _decibels(squared_error: float) -> float:
    return math.inf if squared_error == 0 else 10 * math.log10(255**2 / squared_error)


def ssim(clean: np.ndarray, image: np.ndarray) -> float:
    """Structural similarity over 7×7 windows; NaN for an image smaller than that.

    The value is that of scikit-image's `structural_similarity`, which holds 15 copies of the image.
    """
    if min(clean.shape) < _SSIM_WINDOW:
        return math.nan
    if clean.ndim != 2 or image.shape != clean.shape:
        raise InputError(f"ssim needs 2-D images of one shape, got {clean.shape} and {image.shape}")
    return _mean_similarity(*(np.ascontiguousarray(each, np.float64) for each in (clean, image)))


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _mean_similarity(clean: np.ndarray, image: np.ndarray) -> float:
    """The mean of (2 μx μy + C1)(2 σxy + C2) / ((μx² + μy² + C1)(σx² + σy² + C2)), row by row."""
    rows, columns = clean.shape[0] - _SSIM_WINDOW + 1, clean.shape[1] - _SSIM_WINDOW + 1
    count = _SSIM_WINDOW**2
    unbiased = count / (count - 1)
    down, means = np.empty((4, clean.shape[1])), np.empty((4, columns))
    totals = np.zeros(columns)
    for top in range(rows):
        down[:] = 0
        for row in range(top, top + _SSIM_WINDOW):
            for c in range(clean.shape[1]):
                x, y = clean[row, c], image[row, c]
                down[0, c] += x
                down[1, c] += y
                down[2, c] += x * x + y * y
                down[3, c] += x * y
        for moment in range(4):
            for c in range(columns):
                total = 0.0
                for offset in range(_SSIM_WINDOW):
                    total += down[moment, c + offset]
                means[moment, c] = total * (1 / count)
        for c in range(columns):
            squares, product = means[0, c] ** 2 + means[1, c] ** 2, means[0, c] * means[1, c]
            variances = unbiased * (means[2, c] - squares)
            covariance = unbiased * (means[3, c] - product)
            above = (2 * product + _C1) * (2 * covariance + _C2)
            totals[c] += above / ((squares + _C1) * (variances + _C2))
    return totals.sum() / (rows * columns)


def restoration_scores(clean: np.ndarray, image: np.ndarray) -> dict[str, float]:
    """PSNR, SSIM, MSE and MAE by name."""
    squared_error = mse(clean, image)
    return {
        "psnr": _decibels(squared_error),
        "ssim": ssim(clean, image),
        "mse": squared_error,
        "mae": mae(clean, image),
    }


def detection_scores(true_mask: np.ndarray, mask: np.ndarray) -> dict[str, float]:
    """Score the pixels that a detector hands to the filter.

    Returns
    -------
    dict
        ``precision`` and ``recall`` (NaN when nothing is flagged, or nothing is corrupt), and as
        shares of all pixels: ``flagged``, ``missed`` (corrupt but not flagged) and
        ``false_alarms`` (flagged but clean).
    """
    flagged, corrupt = int(np.count_nonzero(mask)), int(np.count_nonzero(true_mask))
    found = int(np.count_nonzero(mask & true_mask))
    return {
        "precision": found / flagged if flagged else math.nan,
        "recall": found / corrupt if corrupt else math.nan,
        "flagged": flagged / mask.size,
        "missed": (corrupt - found) / mask.size,
        "false_alarms": (flagged - found) / mask.size,
    }


def label_scores(
    reference: np.ndarray, levels: np.ndarray, labels: np.ndarray
) -> tuple[dict[str, float], np.ndarray]:
    """Score labels after matching them, one to one, to the classes of a reference.

    Parameters
    ----------
    reference, labels : integer arrays of one shape
        Classes from 0 to ``len(levels) - 1``.
    levels : (classes,) array
        The grey level of each class of the reference.

    Returns
    -------
    scores : dict
        ``accuracy`` and ``misclassified``: shares of the pixels. ``psnr``: in dB, between the label
        maps painted with `levels`. ``majority``: the accuracy of guessing the largest class.
    matches : (classes,) array
        The class of the reference that each label stands for.

    Examples
    --------
    >>> reference, labels = np.array([0, 0, 0, 1]), np.array([1, 1, 0, 0])
    >>> scores, matches = label_scores(reference, np.array([0.0, 1.0]), labels)
    >>> scores["accuracy"], round(scores["psnr"], 2), matches.tolist()
    (0.75, 6.02, [1, 0])
    """
    from scipy.optimize import linear_sum_assignment

    pixels = _agreement(reference, labels)
    each, matches = linear_sum_assignment(pixels, maximize=True)
    accuracy = float(pixels[each, matches].sum() / labels.size)
    errors = np.subtract.outer(levels[matches], levels[each]).astype(float)
    return {
        "accuracy": accuracy,
        "misclassified": 1 - accuracy,
        "psnr": _decibels(float(np.sum(pixels * errors**2)) / labels.size * 255**2),
        "majority": float(pixels.sum(axis=0).max() / labels.size),
    }, matches


def _agreement(reference: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How many pixels each label, down, shares with each class of the reference, across."""
    count = int(max(reference.max(), labels.max())) + 1
    pixels = np.zeros(count**2, np.intp)
    # In blocks, because `bincount` wants eight bytes for each pixel.
    blocks = np.nditer([labels, reference], ["external_loop", "buffered"], buffersize=2**16)
    for found, true in blocks:
        pixels += np.bincount(found.astype(np.intp) * count + true, minlength=count**2)
    return pixels.reshape(count, count)
