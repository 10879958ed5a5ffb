"""Noise models.

Each takes an image in [0, 1] and a generator, and returns the noisy copy and a boolean mask of
the pixels that the noise hit.
"""

import numpy as np

from grainlab.checks import Count, NonNegative, Share, checked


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


@checked
def sensor_spots(
    image: np.ndarray,
    *,
    density: Share,
    width: Count = 3,
    bright: Share = 0.9,
    least: Share = 0.15,
    sigma: NonNegative = 0,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Add the spots of a radiation detector, on top of grain. The mask marks the spots only.

    Parameters
    ----------
    image : (rows, columns) array
    density : float
        The expected share of pixels in a spot.
    width : int
        Each side of a spot is 1 to `width` pixels; each length is half as likely as the last.
    bright : float
        The share of spots that add to the image; the others take away.
    least : float
        Heights are uniform from `least` to 1, and a spot's pixels have 60-100% of its height.
    sigma : float
        Grain, as in `gaussian`.
    rng : Generator
    """
    noisy, _ = gaussian(image, sigma=sigma, rng=rng)
    lengths = np.arange(1, width + 1)
    chances = 0.5**lengths / np.sum(0.5**lengths)
    # Spots overlap, so their count is that of a Boolean model; they may start outside the image.
    field = np.add(image.shape, width - 1)
    count = round(-np.log1p(-min(density, 0.999)) * field.prod() / (chances @ lengths) ** 2)
    corners = rng.integers(0, field, (count, 2))
    sides = rng.choice(lengths, (count, 2), p=chances)
    heights = rng.uniform(least, 1, count) * np.where(rng.random(count) < bright, 1, -1)
    added = np.zeros(field + width)
    for offset in np.ndindex(width, width):
        covers = (sides > offset).all(axis=1)
        fading = rng.uniform(0.6, 1, np.count_nonzero(covers))
        added[tuple((corners[covers] + offset).T)] = heights[covers] * fading
    added = added[width - 1 : field[0], width - 1 : field[1]]
    return np.rint((noisy + added).clip(0, 1) * 255) / 255, added != 0
