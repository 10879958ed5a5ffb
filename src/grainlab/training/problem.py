"""What differs between training one network and the other."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor, nn

from grainlab.training.batches import Example


class Problem(NamedTuple):
    """A network from its widths and blocks, its examples, their loss, and its scores by name."""

    network: Callable[[Sequence[int], Sequence[int]], nn.Module]
    example: Example
    loss: Callable[[nn.Module, Tensor], Tensor]
    validate: Callable[[nn.Module], dict[str, float]]
