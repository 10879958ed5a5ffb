"""The genetic algorithm, on genomes of numbers in [0, 1]. Higher fitness is better."""

import contextlib
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from deap import algorithms, base, tools

from grainlab.lab import targets
from grainlab.lab.search.space import Search

Evaluate = Callable[[int, Sequence[Sequence[float]]], list[float]]


class _Fitness(base.Fitness):
    weights = (1.0,)


class _Genome(list[float]):
    def __init__(self, genes: Sequence[float]) -> None:
        super().__init__(genes)
        self.fitness = _Fitness()


def operators(search: Search) -> dict[str, Any]:
    """The search's three operators, checked and with their arguments bound."""
    nodes = {
        name: getattr(search, name) | {"_partial_": True} for name in ("select", "mate", "mutate")
    }
    for name, node in nodes.items():
        targets.check_node(f"search.{name}", node, targets.locate(node.get("_target_", "")))
    return {name: targets.build(node) for name, node in nodes.items()}


def random_genomes(search: Search, count: int, rng: random.Random) -> list[list[float]]:
    """Genomes drawn uniformly."""
    length = sum(dimension.genes for dimension in search.space.values())
    return [[rng.random() for _ in range(length)] for _ in range(count)]


def evolve(search: Search, evaluate: Evaluate) -> Iterator[list[float]]:
    """Yield each generation's fitnesses. ``evaluate(generation, genomes)`` gives NaN on failure.

    The course depends only on the seed and the fitnesses, so running it again replays it.
    """
    rng, toolbox, bound = random.Random(search.seed), base.Toolbox(), operators(search)
    for name, operator in bound.items():
        toolbox.register(name, operator)
    population = [_Genome(genes) for genes in random_genomes(search, search.population, rng)]
    for generation in range(1, search.generations + 1):
        fitnesses = evaluate(generation, population)
        yield fitnesses
        for genome, fitness in zip(population, fitnesses, strict=True):
            # DEAP's selections cannot order a NaN, and may pick it.
            genome.fitness.values = (-math.inf if math.isnan(fitness) else fitness,)
        elite = tools.selBest(population, min(search.elite, search.population - 1))
        with _drawing_from(rng, [algorithms.varAnd, *(each.func for each in bound.values())]):
            parents = toolbox.select(population, search.population - len(elite))
            children = algorithms.varAnd(
                parents, toolbox, search.crossover_rate, search.mutation_rate
            )
        population = elite + [_Genome([min(max(g, 0.0), 1.0) for g in child]) for child in children]


@contextlib.contextmanager
def _drawing_from(rng: random.Random, functions: list[Any]) -> Iterator[None]:
    """Lend `rng` to functions that use the `random` module, which other threads share."""
    spaces = [getattr(function, "__globals__", {}) for function in functions]
    spaces = [names for names in spaces if names.get("random") is random]
    for names in spaces:
        names["random"] = rng
    try:
        yield
    finally:
        for names in spaces:
            names["random"] = random
