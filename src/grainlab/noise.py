"""Noise models.

Each takes an image in [0, 1] and a generator, and returns the noisy copy and a boolean mask of
the pixels that the noise hit.
"""

import numpy as np

from grainlab.checks import Count, NonNegative, Share, checked

_BLOCK = 2**16


def _hits(shape: tuple[int, ...], chance: float, rng: np.random.Generator) -> np.ndarray:
    """``rng.random(shape) < chance``, with only a block of those numbers in memory at a time."""
    mask = np.empty(shape, bool)
    for block in np.split(mask.reshape(-1), range(_BLOCK, mask.size, _BLOCK)):
        np.less(rng.random(block.size), chance, out=block)
    return mask


def _rounded(levels: np.ndarray) -> np.ndarray:
    """Turn values on the 0-255 scale into an 8-bit image in [0, 1], in place."""
    np.rint(levels, out=levels).clip(0, 255, out=levels)
    levels /= 255
    return levels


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
    mask = _hits(image.shape, density, rng)
    return np.where(mask, _hits(image.shape, salt, rng), image), mask


@checked
def random_valued(
    image: np.ndarray, *, density: Share, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Replace each pixel, with probability `density`, by one of 256 equally likely levels."""
    mask = _hits(image.shape, density, rng)
    return np.where(mask, rng.integers(0, 256, image.shape) / 255, image), mask


@checked
def gaussian(
    image: np.ndarray, *, sigma: NonNegative, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Add Gaussian noise of `sigma` grey levels (0-255 scale), then clip and round to 8 bits."""
    levels = rng.normal(0, sigma, image.shape)
    levels += image * 255
    return _rounded(levels), np.full(image.shape, sigma > 0)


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
    noisy += added
    noisy.clip(0, 1, out=noisy)
    noisy *= 255
    return _rounded(noisy), added != 0
