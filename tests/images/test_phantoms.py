import numpy as np
import pytest

from grainlab.images.bundled import BUNDLED
from grainlab.images.phantoms import CLASS_COUNTS, TRUE_LABELS


@pytest.mark.parametrize(
    ("name", "side", "levels"),
    [
        ("three_levels", 165, [0, 105, 255]),
        ("four_levels", 246, [32, 78, 156, 255]),
        ("square", 241, [0, 255]),
        ("character", 256, [0, 255]),
    ],
)
def test_phantom_has_the_papers_size_and_levels(name, side, levels):
    image = BUNDLED[name]()
    assert image.shape == (side, side)
    np.testing.assert_allclose(255 * np.unique(image), levels)


@pytest.mark.parametrize("name", sorted(TRUE_LABELS))
def test_true_classes_are_sizeable_and_darkest_first(name):
    image, labels = BUNDLED[name](), TRUE_LABELS[name]()
    areas = np.bincount(labels.ravel())
    assert len(areas) == CLASS_COUNTS[name]
    assert areas.min() > 0.1 * labels.size
    assert np.all(np.diff(np.bincount(labels.ravel(), image.ravel()) / areas) > 0.1)


def test_aerial_crops_have_the_papers_sizes():
    assert [BUNDLED[name]().shape for name in ("aero_a", "aero_b")] == [(176, 245), (300, 352)]
