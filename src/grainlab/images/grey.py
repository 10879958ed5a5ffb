"""A user's files as the grey images that experiments run on."""

from pathlib import Path

import numpy as np
from PIL import Image


def read_grey(path: Path) -> np.ndarray:
    """Read a one-page image file as a 2-D float64 image in [0, 1]."""
    return np.asarray(Image.open(path).convert("L")) / 255


def image_files(folder: Path) -> list[Path]:
    """The image files in and below a folder, sorted; other files are passed over."""
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in {".png", ".tif", ".bmp"})
