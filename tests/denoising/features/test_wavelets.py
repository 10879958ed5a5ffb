import numpy as np
import pytest
import pywt
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.decomposition import PCA

from grainlab.checks import InputError
from grainlab.denoising.features import WaveletPCA, wavelet

IMAGE, OTHER = np.random.default_rng(0).random((2, 12, 15))
OPTIONS = [{}, {"band": "vertical", "level": 2}, {"band": "diagonal", "family": "db2", "size": 5}]


def bands(image, size=9, family="sym12", level=1, band="horizontal"):
    """Every pixel's block through PyWavelets' own two-dimensional transform."""
    smooth = sliding_window_view(np.pad(image, size // 2, mode="symmetric"), (size, size))
    for _ in range(level):
        smooth, details = pywt.dwt2(smooth.copy(), family, mode="symmetric")
    return details[["horizontal", "vertical", "diagonal"].index(band)].reshape(image.size, -1)


def test_the_default_band_has_the_papers_size():
    assert bands(IMAGE).shape[1] == 16 * 16


@pytest.mark.parametrize("options", OPTIONS)
def test_statistics_agree_with_pywavelets(options):
    coefficients = bands(IMAGE, **options)
    expected = np.column_stack([np.abs(coefficients).mean(axis=1), coefficients.std(axis=1)])
    np.testing.assert_allclose(wavelet(IMAGE, **options), expected)


@pytest.mark.parametrize("options", OPTIONS)
def test_components_agree_with_scikit_learn(options):
    pca = PCA(2, svd_solver="full").fit(bands(IMAGE, **options))
    expected, scores = (
        pca.transform(bands(OTHER, **options)),
        WaveletPCA(**options).fit(IMAGE)(OTHER),
    )
    np.testing.assert_allclose(scores * np.sign(scores[0] * expected[0]), expected, atol=1e-9)


def test_components_of_a_single_pixel_are_zero():
    image = np.full((1, 1), 0.5)
    np.testing.assert_allclose(WaveletPCA().fit(image)(image), [[0, 0]], atol=1e-12)


@pytest.mark.parametrize("options", [{"family": "symlet"}, {"level": 4}, {"components": 82}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        WaveletPCA(**options).fit(IMAGE)
