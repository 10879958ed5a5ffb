"""Clean scenes to train on."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageFilter

from grainlab.training.drawings import drawing
from grainlab.training.leaves import clouds, dead_leaves
from grainlab.training.photographs import view


def _photograph(
    photographs: Sequence[Image.Image], side: int, rng: np.random.Generator
) -> np.ndarray:
    """A view, often blended with another so that a few photographs cannot be learnt by heart."""
    scene = view(photographs, side, rng)
    if rng.random() < 0.5:
        edge = clouds(side, rng.uniform(1.8, 3), rng) * np.exp(rng.uniform(-1.5, 4))
        scene += (view(photographs, side, rng) - scene) * (0.5 + edge[..., None]).clip(0, 1)
    if rng.random() < 0.6:
        # Most bundled photographs are grey, so hues are made up from brightness and place.
        phase = rng.uniform(1, 7) * scene.mean(axis=2) + 0.3 * clouds(side, 2.5, rng)
        scene *= 1 + rng.uniform(0, 0.3) * np.sin(phase[..., None] + rng.uniform(0, 7, 3))
    return scene.clip(0, 1)


def scene(photographs: Sequence[Image.Image], side: int, rng: np.random.Generator) -> np.ndarray:
    """One 8-bit RGB scene: a photograph, dead leaves or a drawing, as a camera might save it."""
    pixels = (_photograph if rng.random() < 0.5 else dead_leaves)(photographs, side, rng)
    if rng.random() < 0.18:
        pixels = drawing(pixels, rng)
    picture = Image.fromarray(np.rint(pixels * 255).astype(np.uint8))
    if rng.random() < 0.15:
        sharpen = ImageFilter.UnsharpMask(rng.uniform(0.5, 1.5), int(rng.integers(20, 120)), 0)
        picture = picture.filter(sharpen)
    if rng.random() < 0.08:
        picture.save(saved := io.BytesIO(), "JPEG", quality=int(rng.integers(60, 98)))
        picture = Image.open(saved)
    return np.array(picture)
