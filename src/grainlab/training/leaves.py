"""Dead leaves: shaded and textured shapes that hide one another, as things in photographs do."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import fft

from grainlab.training.photographs import shrink, view


def clouds(side: int, slope: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit variance whose amplitude falls with frequency to the power `slope`."""
    frequency = np.hypot(fft.fftfreq(side)[:, None], fft.rfftfreq(side)).astype(np.float32)
    frequency[0, 0] = np.inf
    white = rng.standard_normal((side, side), np.float32)
    field = fft.irfft2(fft.rfft2(white) / frequency**slope, (side, side))
    return field / field.std()


def _outlines(side: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """The number of the uppermost leaf at each pixel; 0 is the ground."""
    canvas = Image.new("I", (side, side))
    draw = ImageDraw.Draw(canvas)
    # Radii follow a power law, which makes the scene look alike at every scale.
    smallest = rng.uniform(2, 16)
    radii = np.minimum(smallest * rng.random(count) ** -rng.uniform(0.5, 0.9), side / 2)
    radii[:4] = side / 2
    strokes, upright = rng.uniform(0, 0.4), rng.random() < 0.3
    for leaf, radius in enumerate(radii[1:], start=1):
        corners = (3, 4, 4, 6, 32, 32)[rng.integers(6)]
        ring = np.exp(2j * np.pi * (np.arange(corners) + 0.5) / corners)
        shape = radius * (ring.real * rng.uniform(1, 2) + 1j * ring.imag * rng.uniform(0.2, 1))
        stroke = rng.random() < strokes
        if stroke:
            along = np.linspace(-3, 3, 12)
            shape = radius * (along + 1j * along**2 * rng.normal(0, 0.1) * (not upright))
        turn = 1j ** rng.integers(2) if upright else np.exp(2j * np.pi * rng.random())
        points = (shape * turn + complex(*rng.uniform(0, side, 2))).view(float).tolist()
        if stroke:
            draw.line(points, fill=leaf, width=int(rng.integers(1, 8)))
        else:
            draw.polygon(points, fill=leaf)
    return np.asarray(canvas)


def dead_leaves(
    photographs: Sequence[Image.Image], side: int, rng: np.random.Generator
) -> np.ndarray:
    """A random scene, (side, side, 3) in [0, 1], whose colours come from a photograph."""
    fine, count = 2 * side, int(np.exp(rng.uniform(2.5, 6.3)))
    bend = clouds(fine, rng.uniform(1.8, 3), rng)
    y, x = np.indices((fine, fine), np.float32)
    ragged = rng.exponential(4) * (rng.random() < 0.6)
    rows, columns = ((v + ragged * b).clip(0, fine - 1) for v, b in ((y, bend), (x, bend.T)))
    leaf = _outlines(fine, count, rng)[rows.astype(int), columns.astype(int)]

    def each(values: np.ndarray) -> np.ndarray:
        return values.astype(np.float32).take(leaf, axis=0)

    def strength(typical: float, share: float) -> np.ndarray:
        return each(rng.exponential(typical, count) * (rng.random(count) < share))

    def shifted(texture: np.ndarray) -> np.ndarray:
        offset = rng.integers(fine * fine, size=count).take(leaf)
        return texture.take(np.arange(fine * fine).reshape(fine, fine) + offset, mode="wrap")

    photograph = view(photographs, side, rng)
    detail = Image.fromarray(photograph.mean(axis=2)).resize((fine, fine), Image.Resampling.LANCZOS)
    angle = rng.uniform(0, np.pi, count)
    across = each(np.cos(angle)) * x + each(np.sin(angle)) * y + bend * strength(5, 0.8)
    wave = np.sin(across * each(2 * np.pi / np.exp(rng.uniform(1.65, 3.8, count))))
    stripes = np.tanh(wave * each(rng.uniform(0.3, 2.5, count)))
    shade = (
        stripes * strength(0.12, float(rng.choice([0, 0.1, 0.5])))
        + np.sin(across * each(rng.uniform(0.005, 0.08, count))) * strength(0.08, 0.8)
        + shifted(clouds(fine, rng.uniform(0.6, 1.8), rng)) * strength(0.035, rng.random())
        + shifted(np.asarray(detail) - photograph.mean()) * strength(0.5, rng.random())
    )
    colours = photograph.reshape(-1, 3)[rng.integers(side * side, size=count)]
    colours = colours + rng.normal(0, 0.04, (count, 3))
    colours += rng.normal(0, rng.uniform(0.05, 0.35), (count, 1))
    scene = each(0.1 + 0.8 * colours) + shade[..., None]
    picture = Image.fromarray((scene.clip(0, 1) * 255 + 0.5).astype(np.uint8))
    return shrink(_focus(picture, bend.T[::-1], rng), side, rng)


def _focus(picture: Image.Image, depth: np.ndarray, rng: np.random.Generator) -> Image.Image:
    """Blur as a lens does: a little everywhere, and more where `depth` is high."""
    near = picture.filter(ImageFilter.GaussianBlur(rng.uniform(0, 1.4)))
    if rng.random() < 0.5:
        return near
    far = picture.filter(ImageFilter.GaussianBlur(rng.uniform(1.2, 4)))
    return Image.composite(far, near, Image.fromarray((depth.clip(0, 1) * 255).astype(np.uint8)))
