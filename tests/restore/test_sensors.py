import numpy as np
import pytest
import tifffile
from scipy import ndimage

from grainlab import denoise, metrics, noise
from grainlab.windows import window_median


def detector_frame(rng):
    """Photon noise on a vignetted field, behind a disc with a blurred edge."""
    y, x = np.mgrid[-1:1:300j, -1:1:300j]
    disc = ndimage.gaussian_filter(1.0 * (np.hypot(x - 0.1, y) < 0.5), 2)
    return rng.poisson(8000 * (1 - 0.7 * disc) * (1 - 0.1 * (x**2 + y**2))).astype(float)


@pytest.mark.parametrize("signs", [[1], [-1, 1]])
def test_planted_spikes_are_found_and_little_else(method, signs):
    rng = np.random.default_rng(7)
    frame = detector_frame(rng)
    planted = rng.random(frame.shape) < 0.005
    heights = rng.uniform(0.15, 3, frame.shape) * rng.choice(signs, frame.shape) * np.ptp(frame)
    _, mask = denoise(frame + planted * heights, method=method, return_mask=True)
    assert mask[planted].mean() >= 0.99
    assert mask[~planted].mean() <= 0.001
    assert not denoise(frame, method=method, return_mask=True)[1].any()


def test_spots_a_few_pixels_wide_are_found(method):
    rng = np.random.default_rng(7)
    frame = detector_frame(rng) / 20000 + 0.2
    noisy, planted = noise.sensor_spots(frame, density=0.02, rng=rng)
    restored, mask = denoise(noisy, method=method, return_mask=True)
    assert mask[planted].mean() >= 0.98
    assert mask[~planted].mean() <= 0.001
    assert metrics.psnr(frame, restored) > metrics.psnr(frame, noisy) + 15


@pytest.mark.parametrize("name", ["neutron_ob.tif", "neutron_edge20mm_0000.tif"])
def test_real_frames_lose_their_spots(method, shared_data, name):
    frame = tifffile.imread(shared_data / "real" / name)
    restored, mask = denoise(frame, method=method, return_mask=True)
    residual = frame - window_median(frame, 5)
    spots = np.nonzero(residual > 0)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(np.abs(residual), 10, "symmetric").astype("f4"), (21, 21)
    )
    # Every seventh candidate keeps the 21×21 medians affordable.
    spots = tuple(axis[::7] for axis in spots)
    limit = 8 * 1.48 * np.median(windows[spots], axis=(1, 2))
    left = (restored - window_median(restored, 5))[spots] > limit
    assert left[residual[spots] > limit].mean() <= 0.1
    assert mask.mean() <= 0.05
    if "edge" in name:
        profiles = (np.median(image[298:303, :120], axis=0) for image in (frame, restored))
        before, after = (np.abs(np.diff(profile)).max() for profile in profiles)
        assert after == pytest.approx(before, rel=0.02)
