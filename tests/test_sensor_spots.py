import numpy as np
import pytest
from scipy import ndimage

from grainlab.noise import sensor_spots

GREY = np.full((300, 300), 128 / 255)


@pytest.mark.parametrize("density", [0, 0.02, 0.5])
def test_the_mask_is_what_changed_and_has_the_density(density):
    noisy, mask = sensor_spots(GREY, density=density, rng=np.random.default_rng(0))
    np.testing.assert_array_equal(noisy != GREY, mask)
    assert mask.mean() == pytest.approx(density, rel=0.1)


def test_spots_have_the_asked_widths_and_sign():
    noisy, mask = sensor_spots(GREY, density=0.002, width=2, bright=0, rng=np.random.default_rng(0))
    shapes = {mask[box].shape for box in ndimage.find_objects(ndimage.label(mask)[0])}
    assert shapes == {(1, 1), (1, 2), (2, 1), (2, 2)}
    assert (noisy[mask] < 0.5 - 0.6 * 0.15 + 0.01).all()
