"""Scores of a restored image and of a detector's mask. Images are in [0, 1]."""

import math

import numpy as np
from skimage.metrics import structural_similarity

_SSIM_WINDOW = 7


def mse(clean: np.ndarray, image: np.ndarray) -> float:
    """Mean squared error on the 0-255 scale (equation 15)."""
    return float(np.mean(np.square(image - clean))) * 255**2


def mae(clean: np.ndarray, image: np.ndarray) -> float:
    """Mean absolute error on the 0-255 scale (equation 17)."""
    return float(np.mean(np.abs(image - clean))) * 255


def psnr(clean: np.ndarray, image: np.ndarray) -> float:
    """Peak signal-to-noise ratio in dB (equation 16); infinite for equal images.

    Examples
    --------
    >>> round(psnr(np.zeros((2, 2)), np.full((2, 2), 0.1)), 6)
    20.0
    """
    error = mse(clean, image)
    return math.inf if error == 0 else 10 * math.log10(255**2 / error)


def ssim(clean: np.ndarray, image: np.ndarray) -> float:
    """Structural similarity over 7×7 windows; NaN for an image smaller than that."""
    if min(clean.shape) < _SSIM_WINDOW:
        return math.nan
    return float(structural_similarity(clean, image, win_size=_SSIM_WINDOW, data_range=1.0))


def restoration_scores(clean: np.ndarray, image: np.ndarray) -> dict[str, float]:
    """PSNR, SSIM, MSE and MAE by name."""
    return {score.__name__: score(clean, image) for score in (psnr, ssim, mse, mae)}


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
