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
_HALF_LEVEL = 0.501 / 255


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
    return bool(_SPARSE <= share < _DENSE and (clumped or errors.mean() < _LEAST_ERROR))


def _verdict(
    probability: np.ndarray, flagged: np.ndarray, extreme: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """Join the network's probabilities with the mask of `fast`."""
    likely = probability > 0.5
    if extreme[flagged].mean() > _MOSTLY:
        # Salt and pepper leave little doubt, so the network may only add extremes to the mask.
        return flagged | (extreme & likely)
    if flagged.mean() < _SPARSE:
        # A few faint oddities may well be true detail.
        likely &= (probability > _MOSTLY) | (errors > _LEAST_ERROR)
    elif flagged.mean() > _DENSE / 2:
        # Among many impulses, one left in costs more than a clean pixel nudged.
        likely = probability > 0.2
    # Without salt and pepper, black and white that `fast` kept are ink and paper.
    return likely & (flagged | ~extreme)


def _restore(image: np.ndarray, missing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    repaired, flagged = FAST.restore(image, missing)
    if not _suits_network(image, repaired, flagged):
        return repaired, flagged
    errors = np.abs(image - repaired)
    if _are_spots(errors[flagged], flagged):
        return repaired, flagged
    probability, estimate = network.predict(image, missing, opinion=(repaired, flagged))
    ends = image.min(), image.max()
    mask = _verdict(probability, flagged, np.isin(image, ends), errors)
    # The network hedges, which would leave faint specks in true black and white.
    in_paper = np.abs(repaired - np.mean(ends)) > np.ptp(ends) / 2 - _HALF_LEVEL
    estimate = np.where(flagged & in_paper & (probability > _MOSTLY), repaired, estimate)
    # A change that 8 bits would round away is made at no depth, so that all depths agree.
    mask &= np.abs(estimate - image) > _HALF_LEVEL
    return np.where(mask | missing, estimate, image), mask


def _fill(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    repaired = FAST.fill(image, mask)
    return network.fill(image, mask) if _suits_network(image, repaired, mask) else repaired


AUTO = Restorer(_restore, _fill)


# A sweep calls `detect` and then `fill`, and its time must be that of one restoration.
_detected: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []


def detect(image: np.ndarray) -> np.ndarray:
    """Flag the corrupt pixels of a 2-D image."""
    planes = image[..., None].copy()
    restored, mask = _restore(planes, np.zeros(planes.shape, bool))
    _detected[:] = [(planes, restored, mask)]
    return mask[..., 0].copy()


def fill(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Repair the masked pixels of a 2-D image.

    Given the mask of `detect`, this returns what `grainlab.denoise` does, in which a doubtful
    pixel counts towards its own replacement. Under any other mask, no masked value is used.
    """
    planes, holes = image[..., None], mask[..., None]
    if not (_detected and np.array_equal(_detected[0][0], planes)):
        detect(image)
    _, restored, own = _detected.pop()
    return (restored if np.array_equal(own, holes) else _fill(planes, holes))[..., 0]
