"""Features and a classifier, joined into a detector."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

import numpy as np
from scipy import ndimage

from grainlab.checks import Window
from grainlab.stopwatch import Stopwatch

Labels = Literal["mask", "images"]


class PixelDetector:
    """Flag pixels by classifying their features.

    Parameters
    ----------
    features
        Callables ``image -> (pixels, k)``. One with a ``fit`` learns from the noisy image.
    classifier
        A scikit-learn estimator. Class 1 means corrupt.
    labels
        ``"mask"`` trains on the noisy image and its true mask. ``"images"`` trains class 0 on
        every pixel of the clean image and class 1 on every pixel of the noisy one (section 4).
    block
        Side of the square that is flagged around each pixel classified as corrupt.
    clock
        Receives the time spent on features, as ``features_s``.
    """

    def __init__(
        self,
        features: Sequence[Callable[[np.ndarray], np.ndarray]],
        classifier: Any,
        *,
        labels: Labels = "mask",
        block: Window = 1,
        clock: Stopwatch | None = None,
    ) -> None:
        self.features = features
        self.classifier = classifier
        self.labels = labels
        self.block = block
        self.clock = clock or Stopwatch()

    def fit(self, clean: np.ndarray, noisy: np.ndarray, mask: np.ndarray) -> Self:
        """Learn from a clean image, its noisy copy and the true mask."""
        with self.clock("features_s"):
            for feature in self.features:
                if hasattr(feature, "fit"):
                    feature.fit(noisy)
        if self.labels == "images":
            X = np.vstack([self._describe(clean), self._describe(noisy)])
            y = np.repeat([0, 1], clean.size)
        else:
            X, y = self._describe(noisy), mask.ravel().astype(int)
        # At density 0 or 1 there is one class, which most estimators refuse to learn.
        self.only_class_ = int(y[0]) if y.min() == y.max() else None
        if self.only_class_ is None:
            self.classifier.fit(X, y)
        return self

    def detect(self, image: np.ndarray) -> np.ndarray:
        """The boolean mask of the pixels to filter."""
        if self.only_class_ is not None:
            return np.full(image.shape, self.only_class_ == 1)
        classes = self.classifier.predict(self._describe(image)).reshape(image.shape)
        flagged = classes == 1
        if not (flagged | (classes == 0)).all():
            raise ValueError(
                "the classifier must predict 0 for a clean pixel and 1 for a corrupt one"
            )
        return ndimage.maximum_filter(flagged, self.block) if self.block > 1 else flagged

    def _describe(self, image: np.ndarray) -> np.ndarray:
        with self.clock("features_s"):
            return np.hstack([feature(image).reshape(image.size, -1) for feature in self.features])
