"""Training the grain network."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor, nn

from grainlab.metrics import psnr
from grainlab.training.grain_model import GrainNetwork
from grainlab.training.grain_noise import add_grain
from grainlab.training.micrographs import micrograph
from grainlab.training.photographs import view
from grainlab.training.problem import Problem
from grainlab.training.scenes import scene
from grainlab.training.validation import grey_images

# Without these, flat or clean crops, whose error is nearly 0, would take over the gradient.
_ERROR_FLOOR, _SHARE_OF_NOISE = 2 / 255**2, 0.03


def example(photographs: Sequence[Image.Image], side: int, rng: np.random.Generator) -> np.ndarray:
    """One clean RGB scene with new tones. Its grain is drawn anew for each crop."""
    kind = rng.random()
    if kind < 0.14:
        return micrograph(photographs, side, rng)[None]
    image = view(photographs, side, rng) if kind < 0.4 else scene(photographs, side, rng) / 255
    if rng.random() < 0.15:
        image = ndimage.gaussian_filter(image, rng.uniform(0.4, 1.5), axes=(0, 1))
    if rng.random() < 0.5:
        grey = image.mean(axis=2, keepdims=True)
        image = grey + rng.uniform(0.1, 1) * (image[..., rng.permutation(3)] - grey)
    if rng.random() < 0.5:
        image = image.clip(0, 1) ** np.exp(rng.uniform(-0.5, 0.5)) * rng.uniform(0.6, 1)
    return image.clip(0, 1)[None]


def loss(network: nn.Module, crops: Tensor) -> Tensor:
    """The log of each crop's squared error, as in PSNR."""
    noisy, right = add_grain(crops)
    error, noise = ((each - right).square().mean((1, 2, 3)) for each in (network(noisy), noisy))
    return (error / (_ERROR_FLOOR + _SHARE_OF_NOISE * noise)).log1p().mean()


@functools.cache
def _cases() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Noisy and clean grey images by name."""
    rng = np.random.default_rng(0)
    cases: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    for name, clean in grey_images(rng).items():
        white = rng.standard_normal(clean.shape)
        wide = ndimage.gaussian_filter(white, 0.8, axes=(1, 2))
        noisy = {
            "clean": clean,
            "white_15": clean + white * 15 / 255,
            "white_50": clean + white * 50 / 255,
            "photons_30": rng.poisson(30 * clean) / 30,
            "correlated_10": clean + wide / wide.std() * 10 / 255,
        }
        cases |= {f"{name}/{label}": (each, clean) for label, each in noisy.items()}
    return cases


def validate(network: nn.Module) -> dict[str, float]:
    """Mean PSNR in dB for each kind of image and grain."""
    device, scores = next(network.parameters()).device, {}
    for name, (noisy, clean) in _cases().items():
        inputs = torch.tensor(noisy[:, None], dtype=torch.float32, device=device)
        restored = network(inputs.expand(-1, 3, -1, -1)).mean(1).cpu().numpy()
        scores[name] = float(np.mean(list(map(psnr, clean, restored))))
    return scores


PROBLEM = Problem(GrainNetwork, example, loss, validate)
