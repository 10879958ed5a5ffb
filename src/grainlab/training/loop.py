"""The training loop. It knows nothing of Hydra or MLflow."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from grainlab.checks import InputError
from grainlab.images.files import atomic
from grainlab.training import grain, impulses
from grainlab.training.batches import draw_batch, example_pool
from grainlab.training.export import load_weights
from grainlab.training.optimiser import optimisers
from grainlab.training.recipe import Recipe

History = list[dict[str, float]]

_PROBLEMS = {"impulses": impulses.PROBLEM, "grain": grain.PROBLEM}


def rate_at(step: int, recipe: Recipe) -> float:
    """The learning rate: a short ramp, a plateau, then a straight fall over the last 60%."""
    ramp = (step + 1) / min(200, recipe.steps / 10)
    return recipe.rate * min(ramp, 1, (1 - step / recipe.steps) / 0.6)


class Trainer:
    """A run that continues from `checkpoint` if that exists.

    On a CPU, a run that was stopped and resumed ends with the same weights as an unbroken one.
    """

    def __init__(self, recipe: Recipe, checkpoint: Path) -> None:
        self.recipe, self.checkpoint = recipe, checkpoint
        found = "cuda" if torch.cuda.is_available() else "cpu"
        if recipe.device == "cuda" and found == "cpu":
            raise InputError("device is cuda, but PyTorch finds no GPU; use device=cpu")
        self.device = torch.device(found if recipe.device == "auto" else recipe.device)
        torch.manual_seed(recipe.seed)
        self.problem = _PROBLEMS[recipe.removes]
        self.network = self.problem.network(recipe.widths, recipe.blocks).to(self.device)
        self.optimisers = optimisers(self.network, weight_decay=recipe.weight_decay)
        self.history: History = []
        if checkpoint.exists():
            saved = torch.load(checkpoint, self.device)
            self.history = saved["history"]
            self.network.load_state_dict(saved["network"])
            for optimiser, state in zip(self.optimisers, saved["optimisers"], strict=True):
                optimiser.load_state_dict(state)
        elif recipe.first_weights:
            load_weights(self.network, recipe.first_weights)

    @property
    def step(self) -> int:
        """How many steps are done and saved."""
        return int(self.history[-1]["step"]) if self.history else 0

    def rounds(
        self,
        photographs: Sequence[Image.Image],
        progress: Callable[[int], object] = lambda step: None,
    ) -> Iterator[dict[str, float]]:
        """Train to the last step, yielding the step, loss and scores after each checkpoint."""
        recipe = self.recipe
        if self.step >= recipe.steps:
            return
        side = max(2 * recipe.crop, 128)
        pool = example_pool(
            self.problem.example,
            photographs,
            count=recipe.scenes,
            side=side,
            seed=recipe.seed,
            device=self.device,
        )
        while (first := self.step) < recipe.steps:
            last = min(first + recipe.save_every, recipe.steps)
            torch.manual_seed(np.random.SeedSequence([recipe.seed, first]).generate_state(1)[0])
            total = torch.zeros((), device=self.device)
            for step in range(first, last):
                total += self._advance(pool, rate_at(step, recipe))
                progress(step + 1)
            if not math.isfinite(mean := total.item() / (last - first)):
                raise InputError(f"training diverged after step {first}; lower rate={recipe.rate}")
            with torch.no_grad():
                scores = self.problem.validate(self.network.eval())
            self.network.train()
            self.history.append({"step": last, "loss": mean} | scores)
            self._save()
            yield self.history[-1]

    def _advance(self, pool: Tensor, rate: float) -> Tensor:
        """Take one step, and return its loss."""
        self.network.zero_grad()
        crops = draw_batch(pool, self.recipe.batch, self.recipe.crop)
        value = self.problem.loss(self.network, crops)
        value.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()
        return value.detach()

    def _save(self) -> None:
        state = {
            "history": self.history,
            "network": self.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
        }
        with atomic(self.checkpoint) as draft, draft.open("wb") as file:
            torch.save(state, file)
