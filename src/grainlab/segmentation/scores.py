"""Scores of a segmentation against reference labels."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from grainlab.metrics import psnr


def match_labels(reference: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Renumber `labels`, one to one, so that they agree with `reference` on the most pixels."""
    count = int(max(reference.max(), labels.max())) + 1
    pairs = labels.astype(np.intp) * count + reference
    agreement = np.bincount(pairs.ravel(), minlength=count**2).reshape(count, count)
    return linear_sum_assignment(agreement, maximize=True)[1][labels]


def segmentation_scores(
    reference: np.ndarray, levels: np.ndarray, labels: np.ndarray
) -> dict[str, float]:
    """Score labels after matching them to the reference, whose classes have the grey `levels`.

    Returns
    -------
    dict
        ``accuracy`` and ``misclassified``: shares of the pixels. ``psnr``: in dB, between the label
        maps painted with `levels`. ``majority``: the accuracy of guessing the largest class.

    Examples
    --------
    >>> reference, labels = np.array([0, 0, 0, 1]), np.array([1, 1, 0, 0])
    >>> scores = segmentation_scores(reference, np.array([0.0, 1.0]), labels)
    >>> scores["accuracy"], round(scores["psnr"], 2)
    (0.75, 6.02)
    """
    matched = match_labels(reference, labels)
    accuracy = float(np.mean(matched == reference))
    return {
        "accuracy": accuracy,
        "misclassified": 1 - accuracy,
        "psnr": psnr(levels[reference], levels.take(matched, mode="clip")),
        "majority": float(np.bincount(reference.ravel()).max() / reference.size),
    }
