"""What an experiment file may say about its report. docs/experiments.md explains each key."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

from grainlab.checks import unknown


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _as_readings(value: Any) -> Any:
    """YAML reads a label such as ``3`` as a number, and a reading that sets nothing as null."""
    return {str(k): v or {} for k, v in value.items()} if isinstance(value, dict) else value


Keys = Annotated[list[str], BeforeValidator(_as_list)]
Where = dict[str, Annotated[list[Any], BeforeValidator(_as_list)]]
Readings = Annotated[dict[str, dict[str, Any]], BeforeValidator(_as_readings)]
Records = list[dict[str, Any]]

READING = "reading"
"""The column that says under which of an experiment's `readings` a trial ran."""
SOURCE = "claims_from"
"""The column that says from which of the experiments in `claims_from` a trial comes."""


class Curve(NamedTuple):
    """One line of a figure, for a tracker to chart."""

    chart: str
    series: str
    points: list[tuple[int, float]]


class Strict(BaseModel):
    """A mapping from a YAML file, in which a misspelt key is an error."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return data


class View(Strict):
    """Some of the trials, and the metric to read from them (by default the task's main one)."""

    where: Where = {}
    metric: str | None = None

    def conditions(self) -> Iterator[tuple[str, list[Any]]]:
        """Every column that this view names, with the values that it asks of it."""
        yield from self.where.items()
        for name in ("rows", "columns", "metric", "metrics", "method", "per", "by", "x", "series"):
            yield from ((key, []) for key in _as_list(getattr(self, name, None) or []))
        for name in ("better", "than", "order", "baseline"):
            if isinstance(side := getattr(self, name, None), dict):
                yield from side.items()


class Item(View):
    """A table or a figure. `name` is its file name."""

    name: str = Field(pattern=r"^[A-Za-z0-9][\w-]*$")
    title: str = ""
    note: str = ""


class Pivot(Item):
    """Mean and spread of some metrics, by `rows` and `columns`."""

    kind: Literal["pivot"]
    rows: Keys
    columns: Keys = []
    metrics: Keys = []
    printed: Records = []


class Ranking(Item):
    """The methods from best to worst, for each value of `per`."""

    kind: Literal["ranking"]
    method: Keys
    per: Keys
    printed: Records = []


class Scores(Item):
    """Each method's points, summed over the rankings for each value of `per`."""

    kind: Literal["scores"]
    method: Keys
    per: Keys
    metrics: Keys = []
    printed: Records = []


class Comparison(Item):
    """The methods ranked, with paired confidence intervals against the best or a baseline."""

    kind: Literal["comparison"]
    method: Keys
    metrics: Keys = []
    baseline: Where = {}


class Listing(Item):
    """Records shown as they are."""

    kind: Literal["listing"]
    data: Records


class Lines(Item):
    """A metric against `x`, with a line for each `series` and a panel for each `by`."""

    kind: Literal["lines"]
    x: str
    series: Keys = []
    by: Keys = []
    controls: Keys = []
    log: bool = False
    printed: Records = []
    data: Records = []


class Bars(Item):
    """The mean of a metric for each `series`, with a panel for each `by`."""

    kind: Literal["bars"]
    series: Keys
    by: Keys = []
    controls: Keys = []
    log: bool = False


class Montage(Item):
    """The pictures of one trial for each value of `rows`."""

    kind: Literal["montage"]
    rows: Keys


class Claim(View):
    """One of a paper's statements as a paired comparison, or the reason why it is `untestable`."""

    section: str = ""
    says: str
    better: Where | float = {}
    than: Where | float = {}
    order: Where = {}
    sides: Literal["each", "any", "mean"] = "each"
    places: tuple[PositiveInt, PositiveInt] | None = None
    per: Keys = []
    by: Keys = []
    slack: float = 0
    factor: float = 1
    untestable: str = ""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        has_sides = self.better != {} and self.than != {}
        if not self.untestable and (len(self.order) > 1 or bool(self.order) == has_sides):
            raise ValueError("give either `better` and `than`, or `order` with one setting")
        return self


class Value(View):
    """One number that sums up some trials."""

    statistic: Literal["mean", "median"] = "mean"


class Finding(Strict):
    """A sentence whose ``{placeholders}`` are filled with numbers from the trials."""

    text: str
    values: dict[str, Value] = {}


Table = Annotated[Pivot | Ranking | Scores | Comparison | Listing, Field(discriminator="kind")]
Figure = Annotated[Lines | Bars | Montage, Field(discriminator="kind")]


class Presentation(Strict):
    """A report's contents. `where` applies to every part that does not set the same key."""

    title: str = ""
    paper: str = ""
    about: str = ""
    where: Where = {}
    findings: list[Finding] = []
    tables: list[Table] = []
    figures: list[Figure] = []
    claims: list[Claim] = []
    claims_from: Keys = []
    readings: Readings = {}

    def views(self) -> list[View]:
        """Every part that reads trials."""
        values = [view for finding in self.findings for view in finding.values.values()]
        return [*values, *self.tables, *self.figures, *self.claims]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for view in self.views():
            # A borrowed claim has the `where` of its own experiment.
            outer = {} if isinstance(view, Claim) and SOURCE in view.where else self.where
            view.where = {k: v for k, v in outer.items() if k not in view.where} | view.where
        for name in self.readings.keys() & {"section", "claim", "under", "holds"}:
            raise ValueError(f"a reading cannot be called {name!r}, which heads another column")
        tables, figures = ([item.name for item in items] for items in (self.tables, self.figures))
        for names in ([*tables, "trials", "claims", *["readings"] * bool(self.readings)], figures):
            for name in names:
                if names.count(name) > 1:
                    raise ValueError(f"the name {name!r} is taken; give each file its own")
        return self


class Layout(Strict):
    """The roles of a sweep's columns. `axes` are the settings and labels that vary."""

    axes: list[str]
    images: list[str]
    methods: list[str]
    metrics: list[str]

    def is_condition(self, key: str) -> bool:
        """Whether a column describes the problem, as opposed to the method that attacks it."""
        return key == "seed" or key in self.images or key.split(".")[0] == "noise"

    def conditions(self) -> list[str]:
        """The axes that describe the problem."""
        return list(filter(self.is_condition, self.axes))
