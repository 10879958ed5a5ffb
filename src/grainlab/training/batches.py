"""A pool of examples, made once, and the batches of crops that are cut from it."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from grainlab.denoising.network.evidence import PLANES, gather
from grainlab.training.corruption import corrupt, expose
from grainlab.training.scenes import scene

_SCENES_PER_WORKER = 64


class _Examples(Dataset):
    """Each scene has its own random stream, so the pool does not depend on the worker count."""

    def __init__(self, photographs: Sequence[Image.Image], side: int, seed: int) -> None:
        self.photographs, self.side, self.seed = photographs, side, seed

    def __getitem__(self, index: int) -> np.ndarray:
        rng = np.random.default_rng([self.seed, 1, index])
        clean = expose(scene(self.photographs, self.side, rng), rng)
        evidence = gather(*corrupt(clean, rng))
        stack = np.concatenate([evidence, np.moveaxis(clean, 2, 0)[:, None]], axis=1)
        return np.moveaxis(stack, 1, 3).astype(np.float16, order="C")


def example_pool(
    photographs: Sequence[Image.Image], *, count: int, side: int, seed: int, device: torch.device
) -> Tensor:
    """`count` channels of noisy scenes, each (side, side, planes) with the clean plane last."""
    workers = min(torch.get_num_threads(), count // _SCENES_PER_WORKER)
    loader = DataLoader(
        _Examples(photographs, side, seed),
        batch_size=None,
        sampler=range(count),
        num_workers=workers if workers > 1 else 0,
    )
    pool = torch.empty((count, side, side, len(PLANES) + 1), dtype=torch.float16, device=device)
    channels = (channel for example in loader for channel in example)
    for place, channel in zip(pool, channels, strict=False):
        place.copy_(channel)
    return pool


def draw_batch(pool: Tensor, count: int, side: int) -> tuple[Tensor, Tensor]:
    """Evidence and clean planes of random crops, in any of the eight orientations."""

    def pick(choices: int) -> Tensor:
        return torch.randint(choices, (count, 1, 1), device=pool.device)

    def place(steps: Tensor) -> Tensor:
        return torch.where(pick(2) > 0, side - 1 - steps, steps) + pick(pool.shape[1] - side + 1)

    steps = torch.arange(side, device=pool.device)
    rows, columns, swap = place(steps[:, None]), place(steps[None]), pick(2) > 0
    crops = pool[pick(len(pool)), rows.where(swap, columns), columns.where(swap, rows)]
    planes = crops.permute(0, 3, 1, 2).contiguous().float()
    return planes[:, :-1], planes[:, -1:]
