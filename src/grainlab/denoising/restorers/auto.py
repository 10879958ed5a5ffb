"""The default restorer: `fast`, refined by the network wherever that does better."""

import numpy as np

from grainlab.denoising import network
from grainlab.denoising.restorers.arrays import Restorer
from grainlab.denoising.restorers.fast import FAST

_LEAST_SIDE = 16
_LEAST_CONTRAST = 0.1  # Of the range. The network knows detail no finer than about 8 bits.
_LEAST_ERROR = 0.15  # Of the range. Values drawn from all of it are off by a quarter or more.
_SPARSE, _DENSE = 0.01, 0.2
_MOSTLY = 0.9


def _sample(values: np.ndarray) -> np.ndarray:
    pixels = values.reshape(-1, values.shape[2])
    return pixels[:: len(pixels) // 20_000 | 1]


def _suits_network(image: np.ndarray, repaired: np.ndarray, mask: np.ndarray) -> bool:
    """Whether there is something to repair, in a picture like those the network learnt from."""
    if min(mask.shape[:2]) < _LEAST_SIDE or mask.all() or not mask.any():
        return False
    sample = _sample(repaired)
    dark, bright = np.quantile(sample, (0.01, 0.99), axis=0)
    if (bright - dark).max() < _LEAST_CONTRAST or len(np.unique(sample)) <= 2:
        return False
    # Deep data with few faults is a detector's frame, often large, and `fast` serves it well.
    return mask.mean() >= _SPARSE or len(np.unique(_sample(image)[~_sample(mask)])) <= 256


def _are_spots(errors: np.ndarray, mask: np.ndarray) -> bool:
    """Whether many flagged values are faint or clumped, as a sensor's spots are."""
    share = mask.mean()
    clumped = (mask[:, 1:] & mask[:, :-1]).mean() / share > 2 * share + 0.1
    return bool(_SPARSE <= share < _DENSE and (clumped or np.abs(errors).mean() < _LEAST_ERROR))


def _restore(image: np.ndarray, missing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    repaired, mask = FAST.restore(image, missing)
    if not _suits_network(image, repaired, mask) or _are_spots(image[mask] - repaired[mask], mask):
        return repaired, mask
    probability, estimate = network.predict(image, missing, opinion=(repaired, mask))
    extreme = (image == image.min()) | (image == image.max())
    if extreme[mask].mean() > _MOSTLY:
        # Salt and pepper leave little doubt, so the network may only add extremes to the mask.
        mask = mask | (extreme & (probability > 0.5))
    else:
        # A few odd pixels may well be true detail.
        mask = probability > (0.5 if mask.mean() >= _SPARSE else _MOSTLY)
    # A change that 8 bits would round away is made at no depth, so that all depths agree.
    mask &= np.abs(estimate - image) > 0.501 / 255
    return np.where(mask | missing, estimate, image), mask


def _fill(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    repaired = FAST.fill(image, mask)
    return network.fill(image, mask) if _suits_network(image, repaired, mask) else repaired


AUTO = Restorer(_restore, _fill)


def detect(image: np.ndarray) -> np.ndarray:
    """Flag the corrupt pixels of a 2-D image."""
    return _restore(image[..., None], np.zeros((*image.shape, 1), bool))[1][..., 0]


def fill(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Repair the masked pixels of a 2-D image.

    Given the mask of `detect`, this returns what `grainlab.denoise` does, in which a doubtful
    pixel counts towards its own replacement. Under any other mask, no masked value is used.
    """
    planes, holes = image[..., None], mask[..., None]
    restored, own = _restore(planes, np.zeros_like(holes))
    return (restored if np.array_equal(own, holes) else _fill(planes, holes))[..., 0]
