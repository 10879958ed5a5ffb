"""The `fast` restorer: three statistical detectors and an edge-directed fill."""

import numpy as np

from grainlab.denoising.filters.interpolation import interpolate
from grainlab.denoising.restorers.arrays import by_channel
from grainlab.denoising.restorers.extremes import find_salt_and_pepper
from grainlab.denoising.restorers.impulses import find_impulses, is_spattered_drawing, survey
from grainlab.denoising.restorers.spots import find_spots
from grainlab.windows.ranks import window_median

# Values are rounded to this many steps, so that rounding errors in the input change no verdict.
_STEPS = 65535 * 16
# With fewer levels an image holds counts or labels, and a step is no impulse.
_COARSEST_STEP = 1 / 24
_LEAST_DENSITY = 1e-4
_MOST_FOR_SPOTS = 0.2  # Past this share of filled pixels, too little grain is left to measure.


def detect(image: np.ndarray) -> np.ndarray:
    """Flag salt and pepper, random-valued impulses and sensor spots in a 2-D image.

    Nothing needs to be known of the noise, and the image's scale does not matter.

    Examples
    --------
    >>> image = np.tile(np.linspace(0.2, 0.6, 16), (16, 1))
    >>> image[0, 3] = 0.9
    >>> np.argwhere(detect(image)).tolist()
    [[0, 3]]
    """
    return _detect(image, np.zeros(image.shape, bool))


def restore_plane(image: np.ndarray, missing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Repair a 2-D image and its `missing` pixels; return it and the mask of corrupt pixels."""
    mask = _detect(image, missing)
    return fill_plane(image, mask | missing), mask


def fill_plane(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Interpolate the masked pixels of a 2-D image. A two-level drawing keeps its two levels."""
    filled = interpolate(image, mask)
    if mask.any() and _has_two_levels(filled, mask):
        low, high = filled.min(), filled.max()
        return np.where(filled > (low + high) / 2, high, low)
    return filled


FAST = by_channel(restore_plane, fill_plane)


def _stretch(image: np.ndarray) -> np.ndarray:
    """The image from exactly 0 to exactly 1, as float32."""
    low, high = image.min(), image.max()
    steps = np.subtract(image, low, dtype=np.float64, order="C")
    steps *= _STEPS / ((high - low) or 1)
    return np.rint(steps, out=steps).astype(np.float32) / np.float32(_STEPS)


def _level_step(image: np.ndarray) -> float:
    """The step between an image's common levels, or a tiny one if they are not discrete."""
    levels, counts = np.unique(image.ravel()[:: image.size // 20_000 | 1], return_counts=True)
    common = levels[counts >= 5]
    step = float(np.diff(common).min(initial=1))
    # Two or three common levels set the step only if the rare ones keep to it, as counts do.
    rungs = (levels - levels[:1]) / step
    on_ladder = _COARSEST_STEP < step < 1 and np.allclose(rungs, np.rint(rungs), atol=0.01)
    return step if len(common) >= 4 or on_ladder else 1e-5


def _holds_counts(image: np.ndarray) -> bool:
    """Whether an image is a few photons a pixel, whose zeros are as true as its ones."""
    if _level_step(image) < _COARSEST_STEP:
        return False
    between = (image > 0) & (image < 1)
    differ = (image[:, 1:] != image[:, :-1])[between[:, 1:] & between[:, :-1]]
    # Unlike a drawing's levels, counts differ between neighbours nearly as often as by chance.
    shares = np.unique(image[between], return_counts=True)[1] / max(between.sum(), 1)
    return bool(differ.sum() > 0.5 * (1 - shares @ shares) * differ.size)


def _has_two_levels(image: np.ndarray, ignored: np.ndarray) -> bool:
    return bool(((image == image.min()) | (image == image.max()) | ignored).all())


def _median(image: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(window_median(image, 5), np.float32)


def _is_mixed(image: np.ndarray, mask: np.ndarray) -> bool:
    """Whether random values lie among dense salt and pepper, judged from the middle alone."""
    middle = tuple(slice(max(side // 2 - 48, 0), side // 2 + 48) for side in image.shape)
    filled = _stretch(interpolate(image[middle], mask[middle], rounds=0))
    return survey(filled, ~mask[middle]) > 0.002


def _detect(image: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """Run each detector on what the one before it has repaired."""
    work = _stretch(image)
    if is_spattered_drawing(work):
        strays = (work > 0) & (work < 1)
        drawing = np.rint(interpolate(work, strays, rounds=0))
        return (strays | _detect(drawing, missing)) & ~missing
    mask = missing.copy() if _holds_counts(work) else find_salt_and_pepper(work) | missing
    if np.count_nonzero(mask & ~missing) > _MOST_FOR_SPOTS * mask.size and not _is_mixed(
        work, mask
    ):
        return mask & ~missing
    if mask.any():
        # Salt may lie far outside the picture's own range, which the next stages need.
        work = _stretch(interpolate(work, mask, rounds=0))
    background, step = _median(work), _level_step(work[~mask])
    two_level = _has_two_levels(work, mask)
    if two_level and min(work.sum(), (1 - work).sum()) > max(16, work.size / 100):
        return mask & ~missing  # The lone dots of a halftone or a mask are no sensor's spots.
    continuous = step < _COARSEST_STEP and not two_level
    if continuous and (density := survey(work, ~mask)) > _LEAST_DENSITY:
        impulses = find_impulses(work, background, ~mask, density)
        mask |= impulses
        np.copyto(work, background, where=impulses)
    if (found := int(np.count_nonzero(mask & ~missing))) < _MOST_FOR_SPOTS * mask.size:
        mask |= find_spots(work, background, step, found=found)
    return mask & ~missing
