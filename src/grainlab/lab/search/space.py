"""Search files, and the mapping from genes in [0, 1] to settings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from grainlab.report.spec import Strict, Where

Probability = Annotated[float, Field(ge=0, le=1)]


class Numbers(Strict):
    """Integers or reals from `low` to `high`, both included, evenly or on a log scale."""

    type: Literal["int", "real"]
    low: float
    high: float
    log: bool = False
    step: PositiveInt = 1

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if not -math.inf < self.low < self.high < math.inf or (self.log and self.low <= 0):
            raise ValueError("`low` must be below `high`, and above 0 on a log scale")
        return self

    @property
    def genes(self) -> int:
        """How many genes the setting takes."""
        return 1

    def decode(self, genes: Sequence[float]) -> int | float:
        """Reals keep about three digits, so that near twins share a trial and files read well."""
        # Each integer owns the stretch up to the next, which gives the ends a fair share.
        high = self.high + self.step if self.type == "int" else self.high
        if self.log:
            value = self.low * (high / self.low) ** genes[0]
        else:
            value = self.low + (high - self.low) * genes[0]
        if self.type == "int":
            steps = (min(value, self.high) - self.low) // self.step
            return math.ceil(self.low) + self.step * int(steps)
        scale = min(value, high - self.low) if self.log else high - self.low
        return min(max(round(value, 2 - math.floor(math.log10(scale))), self.low), self.high)

    def extremes(self) -> list[Any]:
        """Values that show whether the whole range is valid."""
        return [self.decode([0]), self.decode([1])]


class Options(Strict):
    """One of `options`, or a subset of them that is never empty."""

    type: Literal["choice", "subset"]
    options: list[Any] = Field(min_length=1)

    @property
    def genes(self) -> int:
        """How many genes the setting takes."""
        return len(self.options) if self.type == "subset" else 1

    def decode(self, genes: Sequence[float]) -> Any:
        """A subset holds the options whose genes are above a half, or else the highest."""
        if self.type == "choice":
            return self.options[min(int(genes[0] * len(self.options)), len(self.options) - 1)]
        chosen = [option for option, gene in zip(self.options, genes, strict=True) if gene > 0.5]
        return chosen or [self.options[genes.index(max(genes))]]

    def extremes(self) -> list[Any]:
        """Values that show whether every option is valid."""
        return self.options if self.type == "choice" else [self.options]


Space = dict[str, Annotated[Numbers | Options, Field(discriminator="type")]]


def decode(space: Space, genes: Sequence[float]) -> dict[str, Any]:
    """The settings that a genome stands for.

    Examples
    --------
    >>> decode({"filter.size": Numbers(type="int", low=3, high=7, step=2)}, [0.5])
    {'filter.size': 5}
    """
    settings, start = {}, 0
    for key, dimension in space.items():
        settings[key] = dimension.decode(genes[start : start + dimension.genes])
        start += dimension.genes
    return settings


def probes(space: Space) -> Iterator[Mapping[str, Any]]:
    """A few settings that between them use every option and both ends of every range."""
    extremes = {key: dimension.extremes() for key, dimension in space.items()}
    for index in range(max(map(len, extremes.values()))):
        yield {key: values[index % len(values)] for key, values in extremes.items()}


class Search(Strict):
    """A file in ``conf/search/``. docs/search.md explains each key."""

    title: str = ""
    about: str = ""
    reproduce: bool = False
    settings: dict[str, Any] = {}
    each: Where = {}
    space: Space = Field(min_length=1)
    metric: str | None = None
    direction: Literal["maximize", "minimize"] | None = None
    validation: str = "chelsea"
    seed: Annotated[int, Field(ge=0)] = 0
    repeats: PositiveInt = 1
    test_seeds: PositiveInt = 5
    baseline: str = "defaults"
    controls: dict[str, dict[str, Any]] = {}
    population: Annotated[int, Field(ge=2)] = 16
    generations: PositiveInt = 8
    elite: Annotated[int, Field(ge=0)] = 1
    crossover_rate: Probability = 0.7
    mutation_rate: Probability = 0.8
    select: dict[str, Any] = {"_target_": "deap.tools.selTournament", "tournsize": 3}
    mate: dict[str, Any] = {"_target_": "deap.tools.cxUniform", "indpb": 0.5}
    mutate: dict[str, Any] = {
        "_target_": "deap.tools.mutGaussian",
        "mu": 0,
        "sigma": 0.2,
        "indpb": 0.4,
    }

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = ["genetic", "random", self.baseline, *self.controls]
        if len(set(names)) < len(names):
            raise ValueError("`baseline` and `controls` need names other than genetic and random")
        return self
