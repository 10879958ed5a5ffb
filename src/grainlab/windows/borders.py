"""The arrays that window kernels take: mirrored borders, masks and 8-bit levels."""

import functools

import numpy as np

from grainlab.checks import InputError
from grainlab.windows.compiled import kernel

Mask = np.ndarray | None

_NO_MASK = np.empty((0, 0), bool)


@functools.lru_cache(maxsize=64)
def mirrored_indices(length: int, size: int) -> np.ndarray:
    """The indices along one axis of an image with the border that windows of `size` need."""
    return np.pad(np.arange(length, dtype=np.uintp), size // 2, mode="symmetric")


def mirrored(image: np.ndarray, size: int, dtype: type | np.dtype = np.float64) -> np.ndarray:
    """A copy of the image with the border that windows of `size` need."""
    (height, width), half = image.shape, size // 2
    padded = np.empty((height + 2 * half, width + 2 * half), dtype)
    padded[half : half + height, half : half + width] = image
    _mirror(padded, mirrored_indices(height, size), mirrored_indices(width, size), half)
    return padded


@kernel
def _mirror(padded: np.ndarray, rows: np.ndarray, columns: np.ndarray, half: int) -> None:
    inside = padded[half:, half:]
    for y in range(len(rows)):
        for k in range(half):
            padded[y, k] = inside[rows[y], columns[k]]
            padded[y, -1 - k] = inside[rows[y], columns[-1 - k]]
        if not half <= y < len(rows) - half:
            for x in range(len(columns)):
                padded[y, x] = inside[rows[y], columns[x]]


def flags(mask: Mask, image: np.ndarray) -> np.ndarray:
    """A mask as kernels take it. They read an empty one as none."""
    if mask is None:
        return _NO_MASK
    mask = np.ascontiguousarray(mask, bool)
    if mask.shape != image.shape:
        raise InputError(f"mask must have the image's shape {image.shape}, got {mask.shape}")
    return mask


def frozen(array: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """One array type for every caller, or Numba would compile a kernel for each."""
    array = np.ascontiguousarray(array, dtype).view()
    array.setflags(write=False)
    return array


def narrowest(image: np.ndarray) -> tuple[np.ndarray, int]:
    """The image in the narrowest type that holds it, and the factor that it was multiplied by.

    A vector instruction compares eight times as many 8-bit levels as float64 values.
    """
    if image.ndim != 2:
        raise InputError(f"the image must have two dimensions, got shape {image.shape}")
    if image.dtype == np.float32:
        return image, 1
    image, levels = frozen(image, np.float64), np.empty(image.shape, np.uint8)
    return (levels, 255) if _to_levels(image, levels) else (image, 1)


@kernel
def _to_levels(image: np.ndarray, levels: np.ndarray) -> bool:
    for y in range(image.shape[0]):
        exact = True
        for x in range(image.shape[1]):
            scaled = image[y, x] * 255
            level = np.int32(scaled if 0 <= scaled <= 255 else 0.0)
            levels[y, x] = level
            exact &= level == scaled
        if not exact:
            return False
    return True
