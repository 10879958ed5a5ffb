"""What an image tells of its own noise: which pixels are impulses, and how grainy the rest are."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from grainlab.segmentation.blur import blur
from grainlab.windows.ranks import window_median

_RARE = 0.002  # salt or pepper below this share is not looked for
_SAMPLE = 256  # rows and columns, at least, that a quantile of a larger image is taken from


@dataclass(frozen=True)
class Grain:
    """An image stretched to [0, 1], and its noise.

    Attributes
    ----------
    grey : float32 array
        The image with its noise.
    trusted : bool array
        Pixels that are neither missing nor taken for impulses.
    filled : float32 array
        `grey`, with the other pixels interpolated from the trusted ones.
    sigma : float
        Standard deviation of the noise in the trusted pixels.
    pepper, salt : float
        Shares of the pixels that noise set to 0 and to 1.
    density : float
        Share of the known pixels that are not trusted.
    width : int
        The distance in pixels at which the noise is independent.
    """

    grey: np.ndarray
    trusted: np.ndarray
    filled: np.ndarray
    sigma: float
    pepper: float
    salt: float
    density: float
    width: int = 1


def measure_grain(image: np.ndarray, known: np.ndarray) -> Grain:
    """Find salt and pepper, then impulses of any value, then the noise that is left."""
    grey = _stretch(image)
    pepper, salt = _impulse_share(grey, known), _impulse_share(1 - grey, known)
    trusted = known & ~_impulses(grey == 0, pepper, salt) & ~_impulses(grey == 1, salt, pepper)
    filled = _fill(grey, trusted)
    sigma = _sigma(filled, trusted)
    if (outliers := _outliers(filled, known, sigma)).any():
        trusted &= ~outliers
        filled = _fill(grey, trusted)
        sigma = _sigma(filled, trusted)
    return Grain(grey, trusted, filled, sigma, pepper, salt, 1 - trusted.sum() / known.sum())


def coarse_grain(grain: Grain) -> Grain | None:
    """The reading in which detail a few pixels wide is noise too, if there is much of it.

    Resampling and tomography leave such noise, but gravel looks the same.
    """
    details = (_detail(grain.filled, grain.trusted, lag) for lag in (1, 4))
    fine, coarse = (deviation(sample(detail)[sample(usable)]) for detail, usable in details)
    # Noise is everywhere, so the calm parts must have their share of it.
    if coarse < max(1.2 * fine, 0.03) or grain.sigma < max(0.6 * fine, 0.004):
        return None
    width = round(1.5 * (coarse / max(fine, coarse / 10)) ** 0.7)
    return replace(grain, sigma=coarse, width=width)


def is_clean_drawing(image: np.ndarray) -> bool:
    """Whether spotless, exactly flat ground lies near all detail, as in print or a diagram."""
    rows = image[:: len(image) // 64 + 1]
    if min(image.shape) < 3 or np.count_nonzero(rows[:, 1:] == rows[:, :-1]) < 0.6 * rows.size:
        return False
    first, *ring = (
        image[y : y + image.shape[0] - 2, x : x + image.shape[1] - 2]
        for y, x in np.ndindex(3, 3)
        if (y, x) != (1, 1)
    )
    flat = np.logical_and.reduce([first == other for other in ring])
    lone = flat & (image[1:-1, 1:-1] != first)
    if np.count_nonzero(lone) >= 0.01 * np.count_nonzero(flat):
        return False
    # Full stops and the dots on letters keep close to other marks. Noise lands in the open too.
    around = sliding_window_view(np.pad(image, 2, "edge"), (7, 7))[lone]
    in_the_open = (around != first[lone, None, None]).sum(axis=(1, 2)) == 1
    if np.count_nonzero(in_the_open) >= 0.0002 * np.count_nonzero(flat):
        return False
    far = ~ndimage.maximum_filter(flat, 11)
    return bool(np.count_nonzero(far) < 0.05 * np.count_nonzero(~flat))


def sample(plane: np.ndarray) -> np.ndarray:
    """Evenly spaced pixels: enough of them for a quantile."""
    return plane[:: max(plane.shape[0] // _SAMPLE, 1), :: max(plane.shape[1] // _SAMPLE, 1)]


def _stretch(image: np.ndarray) -> np.ndarray:
    """Scale to [0, 1], pulling in values so far out that they would leave the rest no room."""
    low, high = image.min(), image.max()
    inner = image[(image > low) & (image < high)]
    if inner.size >= image.size / 10:
        shares = (0.002, 0.1, 0.9, 0.998)
        bottom, dark, bright, top = np.quantile(inner[:: inner.size // _SAMPLE**2 + 1], shares)
        if top - bottom > 8 * (bright - dark) > 0:
            bottom, top = np.quantile(_without_spikes(image), (0.002, 0.998))
        span = top - bottom
        if span > 0:
            low = bottom - span if bottom - low > 3 * span else low
            high = top + span if high - top > 3 * span else high
    low, high = np.float32(low), np.float32(high)
    return (image.clip(low, high) - low) / (high - low)


def _without_spikes(image: np.ndarray) -> np.ndarray:
    """A sample of the pixels, each held to values that two of its neighbours reach too."""
    windows = sample(sliding_window_view(np.pad(image, 1, "edge"), (3, 3))).reshape(-1, 9)
    ranked = np.sort(windows, axis=1)
    return windows[:, 4].clip(ranked[:, 2], ranked[:, -3])


def _impulse_share(grey: np.ndarray, known: np.ndarray) -> float:
    """The share of zeros among the pixels with the brightest surroundings.

    Clipped Gaussian noise piles up zeros too, but then as many pixels lie just above zero, so
    those are subtracted. The narrower surroundings keep thin lines from passing for noise.
    """
    if np.mean(_lone(grey, 0.1) & (grey == 0)) < _RARE / 10:
        return 0.0
    values, shares = sample(grey)[sample(known)], []
    for reach in (0.8, 2.0) if values.size else ():
        around = sample(blur(grey, reach, hollow=True))[sample(known)]
        bright = values[around >= np.quantile(around, 0.95) - 1e-5]
        shares.append(np.mean(bright == 0) - np.mean((bright > 0) & (bright < 0.15)))
    share = float(min(shares, default=0))
    return min(share, 0.95) if share > _RARE else 0.0


def _impulses(extreme: np.ndarray, share: float, other: float) -> np.ndarray:
    """The pixels at one end of the range, except where chance cannot explain so many of them."""
    if not share:
        return np.zeros_like(extreme)
    density = min(share + other, 0.95)
    reach = round(1 + density, 1)
    chance = np.sqrt(share * (1 - share) / (4 * np.pi * reach**2))
    limit = share + min(max(3.5 * chance, 0.1), (1 - density) / 2)
    genuine = extreme & (blur(extreme, reach, hollow=True) >= limit)
    return extreme & (blur(genuine, 1.0, hollow=True) <= min(0.05 + density, 0.25) * (1 - other))


def _outliers(filled: np.ndarray, known: np.ndarray, sigma: float) -> np.ndarray:
    """Tall lone spikes; or, if even the calmer parts have many, all pixels far from the median."""
    margin = 2 * sigma + 0.12
    frequency = sample(blur(_lone(filled, margin) | _lone(-filled, margin), 8.0))[sample(known)]
    if not frequency.size or np.quantile(frequency, 0.15) < 0.006:
        return _lone(filled, 4 * sigma + 0.15) | _lone(-filled, 4 * sigma + 0.15)
    return np.abs(filled - window_median(filled, 3)) > 1.5 * sigma + 0.04


def _lone(image: np.ndarray, margin: float) -> np.ndarray:
    """Pixels darker than all eight neighbours by `margin`: noise has them, lines do not."""
    padded = np.pad(image, 1, constant_values=np.inf)
    sides = np.minimum(padded[:, :-2], padded[:, 2:])
    triples = np.minimum(sides, padded[:, 1:-1])
    return image + np.float32(margin) < np.minimum(
        np.minimum(triples[:-2], triples[2:]), sides[1:-1]
    )


def _fill(grey: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    if trusted.all() or not trusted.any():
        return grey
    total, weight = (
        blur(plane, 0.7) + np.float32(0.01) * blur(plane, 2.0) + np.float32(1e-7 * plane.mean())
        for plane in (grey * trusted, trusted)
    )
    return np.where(trusted, grey, total / weight)


def _detail(filled: np.ndarray, trusted: np.ndarray, lag: int) -> tuple[np.ndarray, np.ndarray]:
    """Diagonal differences `lag` apart, scaled to equal white noise, and where they are usable."""
    for _ in range(2):
        if len(filled) > lag:
            filled = (filled[lag:] - filled[:-lag]) * 0.5**0.5
            trusted = trusted[lag:] & trusted[:-lag]
        filled, trusted = filled.T, trusted.T
    return filled, trusted


def deviation(values: np.ndarray) -> float:
    """The standard deviation of centred normal values, unmoved by outliers."""
    return float(np.median(np.abs(values))) / 0.6745 if values.size else 0.0


def _sigma(filled: np.ndarray, trusted: np.ndarray) -> float:
    """The finest detail's deviation, where clipping hides least and the picture adds least."""
    detail, usable = _detail(filled, trusted, 1)
    block, usable = np.s_[: detail.shape[0], : detail.shape[1]], sample(usable)
    if not usable.any():
        return 0.0
    clipped = sample(blur((filled == 0) | (filled == 1), 4.0)[block])[usable]
    busy = sample(blur(np.square(blur(filled, 1.0) - blur(filled, 2.0)), 2.0)[block])[usable]
    clear = clipped <= np.quantile(clipped, 0.3) + 0.02
    calm = clear & (busy <= np.quantile(busy[clear], 0.4))
    return deviation(sample(detail)[usable][calm])
