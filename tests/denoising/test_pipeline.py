import numba
import numpy as np
from sklearn.neighbors import NearestCentroid

from grainlab.denoising.pipeline import PixelDetector
from grainlab.stopwatch import Stopwatch

CLEAN = np.linspace(0.1, 0.2, 25).reshape(5, 5)
MASK = np.isin(np.arange(25), [0, 12]).reshape(5, 5)
NOISY = np.where(MASK, 1.0, CLEAN)


def detector(**options):
    return PixelDetector([np.ravel], NearestCentroid(), **options).fit(CLEAN, NOISY, MASK)


def test_the_block_around_each_flagged_pixel_is_flagged():
    np.testing.assert_array_equal(detector().detect(NOISY), MASK)
    expected = np.zeros((5, 5), dtype=bool)
    expected[:2, :2] = expected[1:4, 1:4] = True
    np.testing.assert_array_equal(detector(block=3).detect(NOISY), expected)


def test_image_labels_train_on_the_whole_clean_and_noisy_images():
    centroids = detector(labels="images").classifier.centroids_.ravel()
    np.testing.assert_allclose(centroids, [CLEAN.mean(), NOISY.mean()])


def test_compiling_is_off_the_clock(monkeypatch):
    """With a clock that only compilation advances, a stage takes no time."""
    now = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    monkeypatch.setattr("numba.core.event.timer", lambda: now[0])
    clock = Stopwatch()
    with clock("outer"):
        with numba.core.compiler_lock.global_compiler_lock:
            now[0] += 5
        with clock("inner"):
            now[0] += 2
        now[0] += 1
    assert clock.seconds == {"outer": 1, "inner": 2}
