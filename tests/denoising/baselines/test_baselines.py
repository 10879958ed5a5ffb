"""Each baseline against a pixel-by-pixel transcription of its definition."""

import numpy as np
import pytest
import skimage.data
from scipy import ndimage

from grainlab import noise
from grainlab.denoising.baselines import acwmf, amf, fills, rules

CLEAN = skimage.data.astronaut()[100:124, 200:220, 1] / 255


@pytest.fixture(params=[0.2, 0.9])
def noisy(request):
    return noise.salt_pepper(CLEAN, density=request.param, rng=np.random.default_rng(0))[0]


def window(image, y, x, radius):
    return np.pad(image, radius, "symmetric")[y : y + 2 * radius + 1, x : x + 2 * radius + 1]


def test_amf(noisy):
    expected = noisy.copy()
    for y, x in np.ndindex(noisy.shape):
        for radius in range(1, 5):
            values = window(noisy, y, x, radius)
            if settled := values.min() < np.median(values) < values.max():
                break
        if not (settled and values.min() < noisy[y, x] < values.max()):
            expected[y, x] = np.median(values)
    restored = amf.repair(noisy, amf.detect(noisy, max_size=9), max_size=9)
    np.testing.assert_array_equal(restored, expected)


def test_acwmf():
    noisy, _ = noise.random_valued(CLEAN, density=0.3, rng=np.random.default_rng(0))
    levels = np.pad(np.rint(noisy * 255), 1, "symmetric")
    for y, x in np.ndindex(noisy.shape):
        values = levels[y : y + 3, x : x + 3].ravel()
        medians = [np.median([*values, *[values[4]] * 2 * k]) for k in range(4)]
        limits = 0.3 * np.median(np.abs(values - medians[0])) + np.array([40, 25, 10, 5])
        if (np.abs(medians - values[4]) > limits).any():
            levels[y + 1, x + 1] = medians[0]
    np.testing.assert_allclose(acwmf.repair(noisy, acwmf.detect(noisy)) * 255, levels[1:-1, 1:-1])


def test_mdbutmf(noisy):
    expected = noisy.copy()
    for y, x in np.argwhere(rules.extremes(noisy)):
        values = window(noisy, y, x, 1)
        kept = values[(values > 0) & (values < 1)]
        expected[y, x] = np.median(kept) if kept.size else values.mean()
    np.testing.assert_allclose(fills.mdbutmf(noisy, rules.extremes(noisy)), expected)


def test_armf(noisy):
    expected = noisy.copy()
    for reach in (2, 1):
        before = expected.copy()
        for y, x in np.argwhere(rules.extremes(before)):
            for radius in range(1, reach + 1):
                values = window(before, y, x, radius)
                steps = np.abs(np.indices(values.shape) - radius).sum(axis=0)
                if (weights := ~rules.extremes(values) / (1 + steps) ** 2).any():
                    expected[y, x] = np.average(values, weights=weights)
                    break
    np.testing.assert_allclose(fills.armf(noisy, rules.extremes(noisy), reach=2), expected)


def test_road(noisy):
    def statistic(values):
        return np.sort(np.abs(np.delete(values, 4) - values[4]))[:4].sum()

    expected = ndimage.generic_filter(np.rint(noisy * 255), statistic, 3) > 4 * 15
    np.testing.assert_array_equal(rules.road(noisy, size=3, nearest=4, threshold=15), expected)


@pytest.mark.parametrize("threshold", [0, 19.5, 20, 300])
@pytest.mark.parametrize("size", [1, 3, 15, 17])
@pytest.mark.parametrize("top", [255, 1000])
def test_median_threshold_at_any_depth_and_size(top, size, threshold):
    levels = np.random.default_rng(size).integers(0, top + 1, (50, 61))
    distance = np.abs(levels - ndimage.median_filter(levels, size))
    found = rules.median_threshold(levels / top, size=size, threshold=threshold)
    np.testing.assert_array_equal(found, distance * 255 > threshold * top)


def test_median_threshold(noisy):
    levels = np.rint(noisy * 255)
    expected = np.abs(levels - ndimage.median_filter(levels, 5)) > 20
    np.testing.assert_array_equal(rules.median_threshold(noisy), expected)
