"""Muon for the inner convolutions, and AdamW for every other weight."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring all singular values of a stack of matrices near 1 by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x.float()


class _Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised updates (Jordan et al., 2024).

    PyTorch's own takes no convolution kernels. Here the kernels of one shape form a group that
    is updated as one stack.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            kernels = group["params"]
            gradient = torch.stack([kernel.grad for kernel in kernels]).flatten(2)
            state = self.state[kernels[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradient)
            state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
            direction = orthogonalise(gradient.lerp(state["momentum"], _MOMENTUM))
            # This factor gives updates the size of AdamW's, so that one rate serves both.
            direction *= 0.2 * max(direction.shape[1:]) ** 0.5
            stack = torch.stack(kernels)
            stack -= group["lr"] * (direction.view(stack.shape) + group["weight_decay"] * stack)
            for kernel, updated in zip(kernels, stack, strict=True):
                kernel.copy_(updated)


def optimisers(network: nn.Module, *, weight_decay: float) -> list[torch.optim.Optimizer]:
    """Optimisers that cover the network between them. The caller sets their rates at each step."""
    by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
    others: list[Tensor] = []
    for name, weight in network.named_parameters():
        inner = name.startswith("body") and weight.ndim == 4
        (by_shape[weight.shape] if inner else others).append(weight)
    groups = [{"params": kernels} for kernels in by_shape.values()]
    return [
        _Muon(groups, {"lr": 0.0, "weight_decay": weight_decay}),
        torch.optim.AdamW(others, 0.0, (0.9, 0.99), weight_decay=0.01),
    ]
