"""Peers of the features and the classical filters: one formula each, in several libraries."""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, special
from skimage.filters import rank
from sklearn.decomposition import PCA

from wide.peers.peer import Peer, cv2

_BOX, _THIRDS = np.ones((3, 3), np.uint8), np.full(3, 1 / 3)
_BELL = special.softmax([-0.5, 0, -0.5])
_UNIT = np.arange(256) / 255


class Library(NamedTuple):
    """Window operations with mirrored borders, and the ways into and out of their pixel type."""

    name: str
    enter: Callable
    leave: Callable
    blend: Callable
    mean: Callable
    weighted: Callable
    median: Callable
    least: Callable
    greatest: Callable


SCIPY = Library(
    "SciPy",
    np.asarray,
    np.asarray,
    lambda result, image, mask: np.where(mask, result, image),
    partial(ndimage.uniform_filter, size=3),
    lambda x, weights: ndimage.correlate1d(ndimage.correlate1d(x, weights, 0), weights, 1),
    ndimage.median_filter,
    partial(ndimage.minimum_filter, size=3),
    partial(ndimage.maximum_filter, size=3),
)
OPENCV_64 = Library(
    "OpenCV, float64",
    np.asarray,
    np.asarray,
    lambda result, image, mask: cv2.copyTo(image, (~mask).view(np.uint8), result),
    lambda x: cv2.blur(x, (3, 3), borderType=cv2.BORDER_REFLECT),
    lambda x, weights: cv2.sepFilter2D(x, -1, weights, weights, borderType=cv2.BORDER_REFLECT),
    lambda x, size: cv2.medianBlur(x, size),
    lambda x: cv2.erode(x, _BOX),
    lambda x: cv2.dilate(x, _BOX),
)
OPENCV_32 = OPENCV_64._replace(name="OpenCV, float32", enter=np.float32, leave=np.float64)
OPENCV_8 = OPENCV_64._replace(
    name="OpenCV, 8-bit",
    enter=lambda x: cv2.convertScaleAbs(x, alpha=255),
    leave=lambda x: cv2.LUT(x, _UNIT),
)
FLOATS = (SCIPY, OPENCV_64, OPENCV_32)
MEDIANS = (SCIPY, OPENCV_32, OPENCV_8)  # OpenCV has no median of float64.


def blocks(image: np.ndarray, size: int, mode: str = "symmetric") -> np.ndarray:
    return sliding_window_view(np.pad(image, size // 2, mode), (size, size))


def planes(image: np.ndarray, size: int, mode: str = "symmetric") -> list[np.ndarray]:
    """The image as seen from each place in the window, in reading order."""
    windows = blocks(image, size, mode)
    return [windows[..., i, j] for i, j in np.ndindex(size, size)]


def closest(image: np.ndarray, size: int, count: int, mode: str) -> np.ndarray:
    """The mean of each pixel's `count` smallest differences from the rest of its window."""
    differences = np.abs(blocks(image, size, mode).reshape(*image.shape, -1) - image[..., None])
    return np.sort(differences)[..., 1 : count + 1].mean(axis=-1)


def horizontal_bands(image: np.ndarray) -> np.ndarray:
    """Only the two passes that the band needs, over all blocks in one call each."""
    smooth = pywt.dwt(blocks(image, 9).reshape(-1, 9, 9).copy(), "sym12", axis=2)[0]
    return pywt.dwt(smooth, "sym12", axis=1)[1].reshape(image.size, -1)


def wavelet(image: np.ndarray) -> np.ndarray:
    bands = horizontal_bands(image)
    return np.column_stack([np.abs(bands).mean(axis=1), bands.std(axis=1)])


def _variance(lib: Library, x: np.ndarray) -> np.ndarray:
    return (lib.mean(x * x) - lib.mean(x) ** 2).clip(0)


def _entropy(lib: Library, x: np.ndarray) -> np.ndarray:
    mean = lib.mean(x).clip(1e-30)
    return np.log2(9 * mean) - lib.mean(x * np.log2(x.clip(1e-30))) / mean


def _shrink(estimate: Callable, lib: Library, x: np.ndarray) -> np.ndarray:
    mean = lib.mean(x)
    variance = lib.mean(x * x) - mean**2
    noise = estimate(variance)
    return x - noise / variance.clip(noise) * (x - mean)


# `mean` keeps a running sum, which one infinite pixel would spoil; `weighted` does not.
def _contraharmonic(order: float, lib: Library, x: np.ndarray) -> np.ndarray:
    weights = x**order
    return np.fmax(lib.weighted(weights * x, _THIRDS) / lib.weighted(weights, _THIRDS), 0)


def _pseudo_median(_: Library, x: np.ndarray) -> np.ndarray:
    arms = planes(x, 3)[1::2]
    return (np.minimum(x, reduce(np.maximum, arms)) + np.maximum(x, reduce(np.minimum, arms))) / 2


def _trimmed(_: Library, x: np.ndarray) -> np.ndarray:
    return np.sort(blocks(x, 3).reshape(*x.shape, 9))[..., 2:7].mean(axis=-1)


def _equal_counts(image: np.ndarray) -> list[np.ndarray]:
    """For each place in the window, how many of the window's pixels have its level."""
    places = planes(np.rint(image * 255).astype(np.uint8), 3)
    return [sum((a == b).view(np.uint8) for b in places) for a in places]


def _rank_entropy(image: np.ndarray) -> np.ndarray:
    padded = np.pad(np.rint(image * 255).astype(np.uint8), 1, "symmetric")
    return rank.entropy(padded, _BOX)[1:-1, 1:-1]


def _centre(lib: Library, image: np.ndarray) -> np.ndarray:
    median = lib.leave(lib.median(lib.enter(image), 3))
    return np.stack([image, np.abs(image - median), closest(image, 3, 4, "reflect")], axis=-1)


def _features(formula: Callable, libraries: tuple[Library, ...] = FLOATS) -> list[Peer]:
    def run(lib: Library, image: np.ndarray) -> np.ndarray:
        return lib.leave(formula(lib, lib.enter(image)))

    return [Peer(lib.name, partial(run, lib)) for lib in libraries]


def _filters(formula: Callable, libraries: tuple[Library, ...] = FLOATS) -> list[Peer]:
    @np.errstate(divide="ignore", invalid="ignore")
    def run(lib: Library, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return lib.blend(lib.leave(formula(lib, lib.enter(image))), image, mask)

    return [Peer(lib.name, partial(run, lib)) for lib in libraries]


_NUMPY = (SCIPY._replace(name="NumPy"),)
FEATURES = {
    "centre": [Peer(f"{lib.name} and NumPy", partial(_centre, lib)) for lib in MEDIANS],
    "energy": _features(lambda lib, x: 9 * lib.mean(x * x)),
    "entropy": _features(_entropy),
    "hist_energy": [Peer("NumPy", lambda x: sum(_equal_counts(x)) / 81)],
    "hist_entropy": [
        Peer("scikit-image", _rank_entropy),
        Peer("NumPy", lambda x: np.log2(9) - np.log2(np.prod(_equal_counts(x), 0, float)) / 9),
    ],
    "hist_mean": _features(lambda lib, x: lib.mean(np.rint(x * 255)) / 255),
    "hist_std": _features(lambda lib, x: np.sqrt(_variance(lib, np.rint(x * 255))) / 255),
    "mean": _features(lambda lib, x: lib.mean(x)),
    "median": _features(lambda lib, x: lib.median(x, 3), MEDIANS),
    "norm": _features(lambda lib, x: np.sqrt(9 * lib.mean(x * x))),
    "std": _features(lambda lib, x: np.sqrt(_variance(lib, x))),
    "variance": _features(_variance),
    "wavelet": [Peer("PyWavelets", wavelet)],
    "wavelet_pca": [
        Peer(
            "PyWavelets and scikit-learn",
            lambda x: PCA(2, svd_solver="covariance_eigh").fit_transform(horizontal_bands(x)),
        )
    ],
}
FILTERS = {
    "alpha_trimmed": _filters(_trimmed, _NUMPY),
    "contraharmonic_neg": _filters(partial(_contraharmonic, -1.5)),
    "contraharmonic_pos": _filters(partial(_contraharmonic, 1.5)),
    "gaussian": _filters(lambda lib, x: lib.weighted(x, _BELL)),
    "geometric": _filters(lambda lib, x: np.exp(lib.weighted(np.log(x), _THIRDS))),
    "harmonic": _filters(lambda lib, x: 1 / lib.weighted(1 / x, _THIRDS)),
    "max": _filters(lambda lib, x: lib.greatest(x), (*FLOATS, OPENCV_8)),
    "mean": _filters(lambda lib, x: lib.mean(x)),
    "median": _filters(lambda lib, x: lib.median(x, 3), MEDIANS),
    "midpoint": _filters(lambda lib, x: (lib.least(x) + lib.greatest(x)) / 2),
    "min": _filters(lambda lib, x: lib.least(x), (*FLOATS, OPENCV_8)),
    "mmse": _filters(partial(_shrink, np.median)),
    "pseudo_median": _filters(_pseudo_median, _NUMPY),
    "wiener": _filters(partial(_shrink, np.mean)),
}
