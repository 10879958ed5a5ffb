"""Noise models.

Each takes an image in [0, 1] and a generator, and returns the noisy copy and a boolean mask of
the pixels that the noise hit.
"""

import numpy as np

from grainlab.checks import NonNegative, Share, checked


@checked
def salt_pepper(
    image: np.ndarray, *, density: Share, salt: Share = 0.5, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Set each pixel to 1 or 0 with probability `density`; `salt` is the share set to 1.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> noisy, mask = salt_pepper(np.full((1, 2), 0.5), density=1, salt=1, rng=rng)
    >>> noisy
    array([[1., 1.]])
    """
    mask = rng.random(image.shape) < density
    return np.where(mask, rng.random(image.shape) < salt, image), mask


@checked
def random_valued(
    image: np.ndarray, *, density: Share, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Replace each pixel, with probability `density`, by one of 256 equally likely levels."""
    mask = rng.random(image.shape) < density
    return np.where(mask, rng.integers(0, 256, image.shape) / 255, image), mask


@checked
def gaussian(
    image: np.ndarray, *, sigma: NonNegative, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Add Gaussian noise of `sigma` grey levels (0-255 scale), then clip and round to 8 bits."""
    levels = np.rint(image * 255 + rng.normal(0, sigma, image.shape))
    return np.clip(levels, 0, 255) / 255, np.full(image.shape, sigma > 0)


@checked
def mixed(
    image: np.ndarray,
    *,
    sigma: NonNegative,
    density: Share,
    salt: Share = 0.5,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Apply `gaussian`, then `salt_pepper`. The mask marks the impulses only."""
    grainy, _ = gaussian(image, sigma=sigma, rng=rng)
    return salt_pepper(grainy, density=density, salt=salt, rng=rng)
