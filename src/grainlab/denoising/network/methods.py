"""The network as a detector, as a filter, and as both in one run."""

import numpy as np

from grainlab.checks import Share, Window, checked
from grainlab.denoising.network.runtime import predict


@checked
def detect(image: np.ndarray, *, threshold: Share = 0.5, weights: str | None = None) -> np.ndarray:
    """Flag the values whose probability of being corrupt is above `threshold`.

    `image` and `weights` are as for `predict`.

    Examples
    --------
    >>> image = np.full((32, 32), 0.4)
    >>> image[5, 7] = 1
    >>> np.argwhere(detect(image)).tolist()
    [[5, 7]]
    """
    return predict(image, weights=weights)[0] > threshold


@checked
def fill(
    image: np.ndarray, mask: np.ndarray, *, size: Window = 3, weights: str | None = None
) -> np.ndarray:
    """Replace the masked values by the network's estimate from the others.

    Impulses that the mask missed stay, but they do not spread into the fill. `size` is accepted
    as by every filter, and has no effect.

    Examples
    --------
    >>> image = np.full((32, 32), 0.4)
    >>> image[5, 7] = 1
    >>> round(float(fill(image, image == 1)[5, 7]), 1)
    0.4
    """
    if mask.all() or not mask.any():
        return image.copy()
    return np.where(mask, predict(image, mask, weights=weights)[1], image)


@checked
def restore(
    image: np.ndarray,
    missing: np.ndarray | None = None,
    *,
    threshold: Share = 0.5,
    weights: str | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Detect and repair in one run. `missing` marks values that are known to be corrupt.

    This is a little better than `detect` followed by `fill`, because a doubtful value still
    counts towards its own replacement.

    Returns
    -------
    restored, mask
        Values outside the mask are those of `image`.
    """
    probability, estimate = predict(image, missing, weights=weights)
    mask = probability > threshold
    return np.where(mask, estimate, image), mask
