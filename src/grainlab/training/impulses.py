"""Training the impulse network."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from grainlab.denoising.network.evidence import gather
from grainlab.training.corruption import corrupt, expose
from grainlab.training.model import Network, low_precision
from grainlab.training.problem import Problem
from grainlab.training.scenes import scene
from grainlab.training.validation import validate

_ERROR_FLOOR = 2 / 255**2  # Keeps nearly perfect crops from taking over the gradient.


def example(photographs: Sequence[Image.Image], side: int, rng: np.random.Generator) -> np.ndarray:
    """For each channel of a noisy scene, the planes of its evidence and then the clean one."""
    clean = expose(scene(photographs, side, rng), rng)
    evidence = gather(*corrupt(clean, rng))
    return np.moveaxis(np.concatenate([evidence, np.moveaxis(clean, 2, 0)[:, None]], axis=1), 1, 3)


def loss(network: nn.Module, crops: Tensor) -> Tensor:
    """The log of each crop's squared error, as in PSNR, plus cross-entropy on the mask."""
    evidence, clean = crops[:, :-1], crops[:, -1:]
    image, holes = evidence[:, :1], evidence[:, 1:2]
    corrupt = torch.maximum((image != clean).float(), holes)
    with low_precision(clean):
        odds, estimate = network(evidence)
    error = (estimate - clean).square().mean((1, 2, 3))
    return (error / _ERROR_FLOOR).log1p().mean() + binary_cross_entropy_with_logits(odds, corrupt)


PROBLEM = Problem(Network, example, loss, validate)
