import numpy as np
import pytest

from grainlab import noise


def salt_pepper(image, rng):
    mask = rng.random(image.shape) < 0.3
    return np.where(mask, rng.random(image.shape) < 0.5, image), mask


def random_valued(image, rng):
    mask = rng.random(image.shape) < 0.3
    return np.where(mask, rng.integers(0, 256, image.shape) / 255, image), mask


def gaussian(image, rng):
    levels = np.rint(image * 255 + rng.normal(0, 40, image.shape))
    return np.clip(levels, 0, 255) / 255, np.ones(image.shape, bool)


@pytest.mark.parametrize("shape", [(3, 5), (256, 256), (301, 457), (200, 130, 3)])
@pytest.mark.parametrize(
    ("formula", "options"),
    [(salt_pepper, {"density": 0.3}), (random_valued, {"density": 0.3}), (gaussian, {"sigma": 40})],
)
def test_a_seed_gives_exactly_the_noise_of_the_plain_formula(formula, options, shape):
    image = np.random.default_rng(0).random(shape).T
    ours, plain = np.random.default_rng(1), np.random.default_rng(1)
    found = getattr(noise, formula.__name__)(image, **options, rng=ours)
    for array, expected in zip(found, formula(image, plain), strict=True):
        np.testing.assert_array_equal(array, expected, strict=True)
    assert ours.random() == plain.random()
