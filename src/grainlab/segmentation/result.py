"""What a segmenter returns."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Segmentation:
    """Classes of an image, darkest first.

    Attributes
    ----------
    labels : (rows, columns) int16 array
        The class of each pixel; -1 where the image has no finite value.
    centres : (n_classes,) array
        Each class's grey value, on the scale of the image.
    memberships : (n_classes, rows, columns) float32 array
        They sum to 1 at each pixel, and to 0 where the label is -1.
    iterations : int
        Passes of the method's main loop.
    converged : bool
        False if that loop stopped at its limit.
    objective : tuple of float
        The objective function at each pass, for the methods that have one.
    """

    labels: np.ndarray
    centres: np.ndarray
    memberships: np.ndarray
    iterations: int
    converged: bool
    objective: tuple[float, ...] = ()

    @property
    def areas(self) -> np.ndarray:
        """The number of pixels in each class."""
        return np.bincount(self.labels.ravel() + 1, minlength=len(self.centres) + 1)[1:]
