import math

import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio

from grainlab import metrics


def test_errors_are_on_the_8_bit_scale():
    clean, image = np.zeros((2, 2)), np.array([[0, 3], [4, 0]]) / 255
    assert metrics.mse(clean, image) == pytest.approx(25 / 4)
    assert metrics.mae(clean, image) == pytest.approx(7 / 4)
    assert metrics.psnr(clean, clean) == math.inf
    assert math.isnan(metrics.ssim(clean, image))


def test_psnr_agrees_with_scikit_image():
    clean, image = np.random.default_rng(0).random((2, 9, 9))
    expected = peak_signal_noise_ratio(clean, image, data_range=1)
    assert metrics.psnr(clean, image) == pytest.approx(expected)


def test_detection_scores_by_hand():
    truth, mask = np.array([[1, 1, 0, 0, 0], [1, 0, 1, 1, 0]], dtype=bool)
    assert metrics.detection_scores(truth, mask) == pytest.approx(
        {"precision": 1 / 3, "recall": 0.5, "flagged": 0.6, "missed": 0.2, "false_alarms": 0.4}
    )
    assert math.isnan(metrics.detection_scores(truth, mask & False)["precision"])
