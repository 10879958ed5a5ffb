import numpy as np
import pytest
import skimage.data

from grainlab.denoising.baselines.fills import armf, biharmonic
from grainlab.denoising.filters.interpolation import interpolate
from grainlab.denoising.filters.neighbours import growing_median
from grainlab.metrics import psnr

PHOTO = skimage.data.astronaut()[60:156, 170:266, 1] / 255


def holes(density, shape=PHOTO.shape):
    return np.random.default_rng(0).random(shape) < density


@pytest.mark.parametrize("fill", [interpolate, growing_median, armf, biharmonic])
@pytest.mark.parametrize("shape", [(30, 30), (1, 20), (20, 2)])
def test_masked_values_are_never_read(fill, shape):
    image, mask = PHOTO[: shape[0], : shape[1]], holes(0.7, shape)
    filled = fill(np.where(mask, 0, image), mask)
    np.testing.assert_array_equal(filled, fill(np.where(mask, 1, image), mask))
    np.testing.assert_array_equal(filled[~mask], image[~mask])
    np.testing.assert_array_equal(fill(image, mask | True), image)


def test_growing_median_matches_its_definition():
    image, mask = PHOTO[:20, :20], holes(0.93, (20, 20))
    known, expected = np.pad(np.where(mask, np.nan, image), 7, "symmetric"), image.copy()
    for y, x in np.argwhere(mask):
        windows = (known[y + 7 - r : y + 8 + r, x + 7 - r : x + 8 + r] for r in range(1, 8))
        expected[y, x] = np.nanmedian(next(w for w in windows if np.isfinite(w).any()))
    np.testing.assert_array_equal(growing_median(image, mask), expected)


@pytest.mark.parametrize("fill", [interpolate, growing_median])
def test_a_wide_hole_takes_its_surroundings(fill):
    mask = np.pad(np.ones((80, 80), bool), 2)
    np.testing.assert_allclose(fill(np.where(mask, 1, 0.25), mask), 0.25)


@pytest.mark.parametrize("density", [0.1, 0.5])
def test_interpolation_starts_biharmonic_and_then_gains(density):
    mask = holes(density)
    reference = biharmonic(PHOTO, mask)
    assert psnr(reference, interpolate(PHOTO, mask, rounds=0)) > psnr(reference, PHOTO) + 12
    assert psnr(PHOTO, interpolate(PHOTO, mask)) > psnr(PHOTO, reference)


def test_interpolation_follows_a_line():
    image, mask = np.eye(15) * 0.6 + 0.2, np.zeros((15, 15), bool)
    mask[7, 7] = True
    assert interpolate(image, mask)[7, 7] == pytest.approx(0.8, abs=0.02)
