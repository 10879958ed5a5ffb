import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from grainlab import windows


def sorted_windows(padded, size):
    blocks = sliding_window_view(padded, (size, size))
    return np.sort(blocks.reshape(*blocks.shape[:2], -1), axis=-1)


@pytest.mark.parametrize("size", [1, 3, 5, 7, 9, 15])
@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (9, 1), (23, 150)])
def test_statistics_match_sorted_windows(shape, size):
    image = np.random.default_rng(size).integers(0, 40, shape) / 39
    values = sorted_windows(np.pad(image, size // 2, mode="symmetric"), size)
    np.testing.assert_array_equal(windows.window_median(image, size), values[..., size**2 // 2])
    np.testing.assert_array_equal(windows.window_min(image, size), values[..., 0])
    np.testing.assert_array_equal(windows.window_max(image, size), values[..., -1])
    np.testing.assert_allclose(windows.window_sum(image, size), values.sum(axis=-1))
    mean, variance = windows.window_moments(image, size)
    np.testing.assert_allclose(mean, values.mean(axis=-1))
    np.testing.assert_allclose(variance, values.var(axis=-1), atol=1e-14)


@pytest.mark.parametrize("size", [3, 5])
def test_every_range_of_ranks_is_selected(size):
    padded = np.random.default_rng(0).random((30, 30))
    values = sorted_windows(padded, size)
    for first in range(size**2):
        for stop in range(first + 1, size**2 + 1):
            means = windows.rank_mean(padded, size, range(first, stop))
            np.testing.assert_allclose(means, values[..., first:stop].mean(axis=-1))


def test_an_infinite_pixel_stays_in_its_windows():
    image = np.ones((1, 6))
    image[0, 1] = np.inf
    assert windows.window_sum(image, 3).tolist() == [[np.inf] * 3 + [9] * 3]


@pytest.mark.parametrize("name", ["window_mean", "window_median", "window_min", "window_max"])
def test_a_mask_of_another_shape_is_refused(name):
    with pytest.raises(ValueError, match="mask must have the image's shape"):
        getattr(windows, name)(np.zeros((4, 5)), 3, np.ones((2, 5), bool))
