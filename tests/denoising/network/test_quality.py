"""What the packaged weights must achieve, alone and as part of `auto`."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from grainlab import denoise, noise
from grainlab.denoising import network
from grainlab.denoising.filters.interpolation import interpolate
from grainlab.denoising.restorers import auto
from grainlab.images.bundled import BUNDLED, PHOTOGRAPHS
from grainlab.metrics import psnr

RESERVED = ["astronaut", "china", "flower", "aero"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def set12(shared_data):
    return [np.asarray(Image.open(path)) / 255 for path in sorted(shared_data.glob("set12/*.png"))]


def restored(image, method="auto"):
    return denoise(np.rint(image * 255).astype(np.uint8), method=method) / 255


@pytest.mark.parametrize(
    ("corrupt", "density", "gain"),
    [
        (noise.salt_pepper, 0.1, 0.2),
        (noise.random_valued, 0.2, 1),
        (noise.random_valued, 0.6, 0.3),
    ],
)
def test_auto_beats_fast(corrupt, density, gain, rng):
    clean = BUNDLED["astronaut"]()
    noisy, _ = corrupt(clean, density=density, rng=rng)
    assert psnr(clean, restored(noisy)) > psnr(clean, restored(noisy, "fast")) + gain


@pytest.mark.parametrize(
    ("corrupt", "density", "floor"),
    [
        (noise.salt_pepper, 0.1, 42.0),
        (noise.salt_pepper, 0.9, 24.0),
        (noise.random_valued, 0.2, 34.5),
        (noise.random_valued, 0.6, 26.0),
    ],
)
def test_set12_stays_above_its_floor(corrupt, density, floor, set12, rng):
    scores = [psnr(c, restored(corrupt(c, density=density, rng=rng)[0])) for c in set12]
    assert np.mean(scores) > floor


@pytest.mark.parametrize("corrupt", [noise.salt_pepper, noise.random_valued])
def test_sparse_noise_makes_no_set12_image_worse(corrupt, set12, rng):
    for clean in set12:
        noisy, _ = corrupt(clean, density=0.001, rng=rng)
        assert psnr(clean, restored(noisy)) >= psnr(clean, noisy)


@pytest.mark.parametrize(("sigma", "limit"), [(0, 0.0005), (10, 0.001)])
@pytest.mark.parametrize("name", RESERVED)
def test_photographs_without_impulses_are_left_alone(name, sigma, limit, rng):
    image, _ = noise.gaussian(PHOTOGRAPHS[name]() / 255, sigma=sigma, rng=rng)
    assert np.mean(restored(image) != image) <= limit


@pytest.mark.parametrize("corrupt", [noise.salt_pepper, noise.random_valued])
def test_colour_gains_from_the_other_channels(corrupt, rng):
    clean = PHOTOGRAPHS["astronaut"]()[30:222, 120:312] / 255
    noisy, _ = corrupt(clean, density=0.3, rng=rng)
    apart = np.dstack([restored(noisy[..., c]) for c in range(3)])
    assert psnr(clean, restored(noisy)) > psnr(clean, apart) + 1


@pytest.mark.parametrize("corrupt", [noise.salt_pepper, noise.random_valued])
def test_text_lines_and_saturated_areas_survive_the_repair(corrupt, rng):
    picture = Image.fromarray(PHOTOGRAPHS["flower"]()[100:292, 200:456]).convert("L")
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, 255, 60), 255)
    pen.rectangle((200, 130, 255, 191), 0)
    pen.text((6, 8), "Quiz 3.1: thin lines,\nsmall print; dots.", 0, ImageFont.load_default(16))
    pen.line((0, 80, 255, 120), 0)
    pen.line((0, 150, 255, 150), 255)
    clean = np.asarray(picture) / 255
    noisy, hit = corrupt(clean, density=0.05, rng=rng)
    damaged = np.abs(restored(noisy) - clean) > 0.25
    marks = (np.abs(clean - ndimage.median_filter(clean, 5)) > 0.25) & ~hit
    assert damaged[marks].mean() < 0.05
    assert damaged[~hit].mean() < 0.002


def test_the_filter_fills_any_mask_and_beats_interpolation(rng):
    clean = BUNDLED["astronaut"]()
    mask = rng.random(clean.shape) < 0.3
    mask[:, 90] = True
    filled = network.fill(np.where(mask, 0.37, clean), mask)
    assert np.array_equal(filled[~mask], clean[~mask])
    assert psnr(clean, filled) > psnr(clean, interpolate(clean, mask))


def test_a_wide_hole_takes_the_level_around_it():
    mask = np.pad(np.ones((70, 70), bool), 13)
    np.testing.assert_allclose(network.fill(np.where(mask, 1, 0.3), mask), 0.3, atol=0.02)


def test_auto_s_detector_and_filter_together_equal_denoise(rng):
    noisy, _ = noise.random_valued(BUNDLED["astronaut"]()[:96, :96], density=0.3, rng=rng)
    in_two_steps = auto.fill(noisy, auto.detect(noisy))
    np.testing.assert_allclose(in_two_steps, restored(noisy), atol=0.501 / 255)
