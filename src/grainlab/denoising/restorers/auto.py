"""The default restorer: the best method that is installed."""

import numpy as np

from grainlab.denoising.restorers import fast

AUTO = fast.FAST


def detect(image: np.ndarray) -> np.ndarray:
    """Flag the corrupt pixels of a 2-D image."""
    return fast.detect(image)


def fill(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Repair the masked pixels of a 2-D image."""
    return fast.fill_plane(image, mask)
