"""Peers of the rule-based detectors, the mask-aware filters and the restorers."""

from functools import partial
from statistics import median

import numpy as np
from scipy import ndimage
from skimage.restoration import inpaint_biharmonic

from wide.peers.peer import Peer, cv2
from wide.peers.windows import MEDIANS, Library, blocks, closest


def _far_from_median(lib: Library, image: np.ndarray, _: np.ndarray) -> np.ndarray:
    return np.abs(image - lib.leave(lib.median(lib.enter(image), 5))) > 20.5 / 255


def _amf(image: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The settled window's median at the `pixels`, and which of them are impulses."""
    medians, impulse, left = image.copy(), pixels.copy(), pixels.copy()
    for size in range(3, 40, 2):
        windows = np.sort(blocks(image, size)[left].reshape(-1, size**2))
        low, medians[left], high = windows[:, [0, size**2 // 2, -1]].T
        settled = (low < medians[left]) & (medians[left] < high)
        impulse[left] = ~(settled & (low < image[left]) & (image[left] < high))
        left[left.copy()] = ~settled
        if not left.any():
            break
    return medians, impulse


def _acwmf_detect(image: np.ndarray, _: np.ndarray) -> np.ndarray:
    padded, mask = np.pad(np.rint(image * 255), 1, "symmetric"), np.zeros(image.shape, bool)
    for y, x in np.ndindex(image.shape):
        values = padded[y : y + 3, x : x + 3].ravel().tolist()
        medians = [median(values + [values[4]] * 2 * k) for k in range(4)]
        slack = 0.3 * median(abs(value - medians[0]) for value in values)
        pairs = zip(medians, (40, 25, 10, 5), strict=True)
        if any(abs(weighted - values[4]) > slack + delta for weighted, delta in pairs):
            mask[y, x], padded[y + 1, x + 1] = True, medians[0]
    return mask


def _acwmf_repair(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    padded = np.pad(image, 1, "symmetric")
    for y, x in np.argwhere(mask).tolist():
        padded[y + 1, x + 1] = median(padded[y : y + 3, x : x + 3].ravel().tolist())
    return padded[1:-1, 1:-1]


def _known_medians(image: np.ndarray, mask: np.ndarray, max_size: int) -> np.ndarray:
    """The growing median of the unmasked pixels, or NaN where `max_size` reaches none."""
    known = np.where(mask, np.nan, image)
    restored = known.copy()
    for size in range(3, max_size + 1, 2):
        if (left := np.isnan(restored)).any():
            restored[left] = np.nanmedian(blocks(known, size)[left], axis=(1, 2))
    return restored


def _mdbutmf(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    medians = _known_medians(image, mask, 3)
    return np.where(np.isnan(medians), ndimage.uniform_filter(image, 3), medians)


def _armf(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """One pass, which leaves nothing for the later ones at this density."""
    restored, left, known = image.copy(), mask.copy(), 1.0 - mask
    for radius in range(1, 6):
        if left.any():
            kernel = (1.0 + np.abs(np.indices((2 * radius + 1,) * 2) - radius).sum(axis=0)) ** -2
            total, weight = (ndimage.correlate(plane, kernel) for plane in (image * known, known))
            np.divide(total, weight, out=restored, where=left & (weight > 0))
            left &= weight == 0
    return restored


def _navier_stokes(levels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return cv2.inpaint(levels, mask.view(np.uint8), 1, cv2.INPAINT_NS)


_OUTLIERS = [Peer(lib.name, partial(_far_from_median, lib)) for lib in MEDIANS]
_BLIND = [peer._replace(name=f"{peer.name} median threshold", kind="other") for peer in _OUTLIERS]
_INPAINTING = [
    Peer(
        "OpenCV, 8-bit inpainting",
        lambda x, mask: _navier_stokes(cv2.convertScaleAbs(x, alpha=255), mask) / 255,
        "other",
    ),
    Peer("scikit-image inpainting", inpaint_biharmonic, "other"),
]
DETECTORS = dict.fromkeys(("auto", "fast", "network"), _BLIND) | {
    "acwmf": [Peer("Python loop", _acwmf_detect)],
    "all": [Peer("NumPy", lambda x, _: np.ones(x.shape, bool), "own")],
    "amf": [Peer("NumPy", lambda x, _: _amf(x, np.ones(x.shape, bool))[1])],
    "extremes": [Peer("NumPy", lambda x, _: (x <= 0) | (x >= 1), "own")],
    "median_threshold": _OUTLIERS,
    "oracle": [Peer("NumPy", lambda _, truth: truth.copy(), "own")],
    "road": [Peer("NumPy", lambda x, _: closest(x, 5, 8, "symmetric") > 12.01 / 255)],
}
FILTERS = dict.fromkeys(("auto", "interpolate", "network"), _INPAINTING) | {
    "acwmf": [Peer("Python loop", _acwmf_repair)],
    "amf": [Peer("NumPy", lambda x, mask: _amf(x, mask)[0])],
    "armf": [Peer("SciPy", _armf)],
    "biharmonic": [Peer("scikit-image", inpaint_biharmonic, "own")],
    "growing_median": [Peer("NumPy", partial(_known_medians, max_size=15))],
    "mdbutmf": [Peer("NumPy", _mdbutmf)],
}
RESTORERS = dict.fromkeys(
    ("auto", "fast"),
    (
        Peer(
            "OpenCV inpainting of 0 and 255",
            lambda x: _navier_stokes(x, (x == 0) | (x == 255)),
            "other",
        ),
        Peer(
            "scikit-image inpainting of 0 and 255",
            lambda x: 255 * inpaint_biharmonic(x, (x == 0) | (x == 255)),
            "other",
        ),
    ),
)
