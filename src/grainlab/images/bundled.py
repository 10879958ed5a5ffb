"""Images that experiments can name. None needs a download."""

from collections.abc import Callable
from functools import partial

import numpy as np

from grainlab.images.phantoms import SEGMENTATION_IMAGES

_SIDE = 256


def _scikit_image(name: str) -> np.ndarray:
    import skimage.data

    return getattr(skimage.data, name)()


def _scikit_learn(name: str) -> np.ndarray:
    from sklearn.datasets import load_sample_image

    return load_sample_image(f"{name}.jpg")


def _pywavelets(name: str) -> np.ndarray:
    import pywt.data

    return getattr(pywt.data, name)()


PHOTOGRAPHS: dict[str, Callable[[], np.ndarray]] = {
    name: partial(source, name)
    for source, names in {
        _scikit_image: ("astronaut", "camera", "chelsea", "coffee", "coins", "retina", "rocket"),
        _scikit_learn: ("china", "flower"),
        _pywavelets: ("aero", "ascent"),
    }.items()
    for name in names
}
"""Loaders of the photographs inside our dependencies, as 8-bit arrays at their own size."""


def _thumbnail(name: str) -> np.ndarray:
    """A photograph's central square as 256×256 grey."""
    from PIL import Image, ImageOps

    grey = Image.fromarray(PHOTOGRAPHS[name]()).convert("L")
    return np.asarray(ImageOps.fit(grey, (_SIDE, _SIDE), Image.Resampling.BICUBIC)) / 255


BUNDLED: dict[str, Callable[[], np.ndarray]] = {
    name: partial(_thumbnail, name) for name in PHOTOGRAPHS
} | SEGMENTATION_IMAGES
"""Loaders by name. Each returns a 2-D float64 image in [0, 1] with 8-bit levels."""
