"""One method of each kind. Images are 2-D float arrays in [0, 1]."""

import numpy as np
from scipy import ndimage


def outliers(image, *, threshold):
    """A detector: flag the pixels that are far from their window's median."""
    return np.abs(image - ndimage.median_filter(image, 5)) > threshold


def normalised_blur(image, mask, *, sigma):
    """A filter: a Gaussian mean of the pixels that are not flagged."""
    weight = ndimage.gaussian_filter(1.0 * ~mask, sigma)
    total = ndimage.gaussian_filter(image * ~mask, sigma)
    return np.where(mask & (weight > 0), total / np.maximum(weight, 1e-300), image)


def laplacian(image):
    """A feature: one row for each pixel."""
    return np.abs(ndimage.laplace(image)).reshape(-1, 1)


def streaks(image, *, density, length, rng):
    """A noise model: short white runs along the rows. Returns the image and its true mask."""
    starts = rng.random(image.shape) < density / length
    mask = ndimage.maximum_filter1d(starts, length, axis=1)
    return np.where(mask, 1.0, image), mask
