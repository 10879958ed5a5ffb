"""Scores on a photograph and on synthetic scenes that training never sees."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from PIL import Image

from grainlab import noise
from grainlab.denoising.network.evidence import gather
from grainlab.images.bundled import PHOTOGRAPHS
from grainlab.metrics import psnr
from grainlab.training.leaves import dead_leaves

_SIDE = 192
_NOISES = {
    "salt_pepper_10": (noise.salt_pepper, 0.1),
    "salt_pepper_50": (noise.salt_pepper, 0.5),
    "salt_pepper_90": (noise.salt_pepper, 0.9),
    "random_valued_20": (noise.random_valued, 0.2),
    "random_valued_60": (noise.random_valued, 0.6),
}


def grey_images(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Two views of the photograph, and two synthetic scenes."""
    cat = Image.fromarray(PHOTOGRAPHS["chelsea"]()).convert("L")
    small = cat.resize((288, _SIDE), Image.Resampling.LANCZOS)
    parts = [cat.crop((130, 60, 130 + _SIDE, 60 + _SIDE)), small.crop((48, 0, 48 + _SIDE, _SIDE))]
    leaves = [dead_leaves([cat.convert("RGB")], _SIDE, rng).mean(axis=2) for _ in parts]
    return {"chelsea": np.array(parts) / 255, "leaves": np.rint(np.stack(leaves) * 255) / 255}


@functools.cache
def _cases() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Evidence and clean planes by name. The colour case has 30% noise in each channel."""
    rng, cases = np.random.default_rng(0), {}

    def add(name: str, clean: np.ndarray, corrupt: Callable[..., Any], density: float) -> None:
        noisy, _ = corrupt(clean, density=density, rng=rng)
        evidence = [gather(image, np.zeros(image.shape, bool)) for image in noisy]
        cases[name] = np.concatenate(evidence), np.concatenate(np.moveaxis(clean, 3, 1))

    for name, clean in grey_images(rng).items():
        for label, (corrupt, density) in _NOISES.items():
            add(f"{name}/{label}", clean[..., None], corrupt, density)
    colour = PHOTOGRAPHS["chelsea"]()[None, 60 : 60 + _SIDE, 130 : 130 + _SIDE] / 255
    add("chelsea/colour_salt_pepper_30", colour, noise.salt_pepper, 0.3)
    add("chelsea/colour_random_valued_30", colour, noise.random_valued, 0.3)
    return cases


def validate(network: torch.nn.Module) -> dict[str, float]:
    """Mean PSNR in dB for each kind of image and noise."""
    device, scores = next(network.parameters()).device, {}
    for name, (evidence, clean) in _cases().items():
        inputs = torch.from_numpy(evidence).to(device)
        odds, estimate = network(inputs)
        restored = torch.where(odds > 0, estimate, inputs[:, :1])[:, 0].cpu().numpy()
        scores[name] = float(np.mean(list(map(psnr, clean, restored))))
    return scores
