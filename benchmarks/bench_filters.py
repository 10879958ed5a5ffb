"""The classical filters and the wavelet features beside SciPy and PyWavelets."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from harness import Comparison, seconds
from scipy import ndimage, signal
from wide.peers.windows import wavelet

from grainlab.denoising import features, filters
from grainlab.images.bundled import BUNDLED
from grainlab.noise import salt_pepper


def gaussian_filter(image: np.ndarray, size: int) -> np.ndarray:
    return ndimage.gaussian_filter(image, 1.0, radius=size // 2)


PEERS = [
    (filters.median, ndimage.median_filter, "scipy.ndimage", 3, 10),
    (filters.median, ndimage.median_filter, "scipy.ndimage", 5, 10),
    (filters.median, ndimage.median_filter, "scipy.ndimage", 7, 10),
    (filters.mean, ndimage.uniform_filter, "scipy.ndimage", 5, 2),
    (filters.gaussian, gaussian_filter, "scipy.ndimage", 5, 2),
    (filters.minimum, ndimage.minimum_filter, "scipy.ndimage", 5, 2),
    (filters.maximum, ndimage.maximum_filter, "scipy.ndimage", 5, 2),
    (filters.wiener, signal.wiener, "scipy.signal", 5, 2),
]


def masked(peer: Callable, image: np.ndarray, mask: np.ndarray, size: int) -> np.ndarray:
    # SciPy's Wiener filter divides by the zero variance of flat windows.
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(mask, peer(image, size), image)


def comparisons() -> Iterator[Comparison]:
    noisy, mask = salt_pepper(BUNDLED["astronaut"](), density=0.2, rng=np.random.default_rng(0))
    for ours, peer, library, size, target in PEERS:
        yield Comparison(
            f"{ours.__name__.capitalize()} filter, {size}×{size}, 256×256 float64",
            seconds(partial(ours, noisy, mask, size=size), repeats=30),
            library,
            seconds(partial(masked, peer, noisy, mask, size), repeats=30),
            target,
        )
    yield Comparison(
        "Wavelet features, 256×256",
        seconds(partial(features.wavelet, noisy)),
        "PyWavelets on every block",
        seconds(partial(wavelet, noisy), repeats=1),
        2,
    )
