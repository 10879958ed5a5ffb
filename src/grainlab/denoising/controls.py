"""The two detectors that every real one should be read against."""

import numpy as np


def flag_all(image: np.ndarray) -> np.ndarray:
    """Flag every pixel, so that the filter runs as if there were no detector."""
    return np.ones(image.shape, dtype=bool)


def oracle(image: np.ndarray, *, true_mask: np.ndarray) -> np.ndarray:
    """Flag exactly the pixels that the noise hit."""
    return true_mask.copy()
