"""A pool of examples, made once, and the batches of crops that are cut from it."""

import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

_SCENES_PER_WORKER = 64


Example = Callable[[Sequence[Image.Image], int, np.random.Generator], np.ndarray]
"""Makes one or more (side, side, planes) arrays from the photographs, a side and a generator."""


class _Examples(Dataset):
    """Each scene has its own random stream, so the pool does not depend on the worker count."""

    def __init__(self, make: Callable[[np.random.Generator], np.ndarray], seed: int) -> None:
        self.make, self.seed = make, seed

    def __getitem__(self, index: int) -> np.ndarray:
        return self.make(np.random.default_rng([self.seed, 1, index])).astype(np.float16, order="C")


def example_pool(
    example: Example,
    photographs: Sequence[Image.Image],
    *,
    count: int,
    side: int,
    seed: int,
    device: torch.device,
) -> Tensor:
    """`count` examples, as (count, side, side, planes)."""
    workers = min(torch.get_num_threads(), count // _SCENES_PER_WORKER)
    loader = DataLoader(
        _Examples(functools.partial(example, photographs, side), seed),
        batch_size=None,
        sampler=range(count),
        num_workers=workers if workers > 1 else 0,
    )
    examples = (each for several in loader for each in several)
    first = next(examples)
    pool = torch.empty((count, *first.shape), dtype=first.dtype, device=device)
    for place, each in zip(pool, itertools.chain([first], examples), strict=False):
        place.copy_(each)
    return pool


def draw_batch(pool: Tensor, count: int, side: int) -> Tensor:
    """Random crops in any of the eight orientations, as (count, planes, side, side)."""

    def pick(choices: int) -> Tensor:
        return torch.randint(choices, (count, 1, 1), device=pool.device)

    def place(steps: Tensor) -> Tensor:
        return torch.where(pick(2) > 0, side - 1 - steps, steps) + pick(pool.shape[1] - side + 1)

    steps = torch.arange(side, device=pool.device)
    rows, columns, swap = place(steps[:, None]), place(steps[None]), pick(2) > 0
    crops = pool[pick(len(pool)), rows.where(swap, columns), columns.where(swap, rows)]
    return crops.permute(0, 3, 1, 2).contiguous().float()
