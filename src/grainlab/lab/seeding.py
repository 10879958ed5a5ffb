"""Making methods that draw from shared generators independent of the order of the trials."""

import functools
import random
import sys
from collections.abc import Callable
from types import ModuleType

import numpy as np

_rewinds: list[Callable[[], object]] = []


def remember_generators(module: ModuleType) -> None:
    """Keep the state of the generators at the top level of a module that has just run."""
    for value in list(vars(module).values()):
        if isinstance(value, np.random.Generator):
            bits = value.bit_generator
            _rewinds.append(functools.partial(setattr, bits, "state", bits.state))
        elif isinstance(value, np.random.RandomState):
            _rewinds.append(functools.partial(value.set_state, value.get_state()))
        elif type(value) is random.Random:
            _rewinds.append(functools.partial(value.setstate, value.getstate()))


def seed_globals(seed: int, stage: int) -> None:
    """Rewind the remembered generators, and seed Python's, NumPy's and PyTorch's own."""
    for rewind in _rewinds:
        rewind()
    np.random.seed([seed % 2**32, stage])  # noqa: NPY002
    random.seed(f"{seed} {stage}")
    if torch := sys.modules.get("torch"):
        torch.manual_seed(4 * (seed % 2**32) + stage)
