"""The `fast` restorer, detection included, beside what a user would otherwise call."""

from collections.abc import Iterator

import numpy as np
import skimage.data
from harness import Comparison, seconds
from scipy import ndimage
from skimage.restoration import inpaint_biharmonic

from grainlab import denoise, noise


def comparisons() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    clean = skimage.data.astronaut()[..., 1] / 255
    noisy, mask = noise.salt_pepper(clean, density=0.5, rng=rng)
    yield Comparison(
        job="`fast`, 512×512, salt and pepper 50%",
        ours_s=seconds(lambda: denoise(noisy, method="fast")),
        peer="scikit-image biharmonic inpainting",
        peer_s=seconds(lambda: inpaint_biharmonic(noisy, mask), repeats=2, warm_up=False),
        target=10,
        note="the peer is given the true mask",
    )

    frame = rng.poisson(2000 + 8000 * ndimage.zoom(clean, 4, order=1)).astype(np.uint16)
    frame += (rng.random(frame.shape) < 0.005) * rng.integers(2000, 30000, frame.shape, np.uint16)
    sparse = {
        "512×512, 8-bit, salt and pepper 1%": noise.salt_pepper(clean, density=0.01, rng=rng)[0],
        "512×512, 8-bit, random values 1%": noise.random_valued(clean, density=0.01, rng=rng)[0],
    }
    images = {job: np.rint(image * 255).astype(np.uint8) for job, image in sparse.items()}
    for job, image in (images | {"2048×2048, 16-bit, spikes 0.5%": frame}).items():
        yield Comparison(
            job=f"`fast`, {job}",
            ours_s=seconds(lambda image=image: denoise(image, method="fast")),
            peer="SciPy 5×5 median",
            peer_s=seconds(lambda image=image: ndimage.median_filter(image, 5)),
            target=2,
        )
