"""Experiment files: a grid, and what its report shows."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from grainlab.checks import InputError, unknown
from grainlab.lab import catalog
from grainlab.lab.config import option_label
from grainlab.report.spec import Keys, Presentation, Strict, Where

Model = TypeVar("Model", bound=Strict)


class Experiment(Presentation):
    """An experiment file. docs/experiments.md explains each key."""

    reproduce: bool = False
    settings: dict[str, Any] = {}
    grid: dict[str, Any] = {}
    pair: list[Keys] = []
    exclude: list[Where] = []

    def presentation(self) -> Presentation:
        """The part that describes the report."""
        return Presentation.model_validate(self.model_dump(include=set(Presentation.model_fields)))


def validated(model: type[Model], content: dict[str, Any], source: object) -> Model:
    """Check a file's content against its model, with the first fault as a one-line error."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        message = fault["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, [str(source), place, message]))) from error


def read_experiment(path: Path) -> Experiment:
    """Read an experiment, and the printed numbers that it points at."""
    content = catalog.read_yaml(path)
    for section in (content.get("tables"), content.get("figures")):
        for item in section if isinstance(section, list) else ():
            if isinstance(item, dict) and isinstance(item.get("printed"), str):
                item["printed"] = read_printed(item["printed"])
    experiment = validated(Experiment, content, path)
    for view in experiment.views():
        for key, values in view.conditions():
            # As rows spell them.
            if key == "features":
                values[:] = map(option_label, values)
    return experiment


def read_printed(reference: str) -> list[dict[str, Any]]:
    """The records that ``PAPER.TABLE`` names in ``experiments/printed/PAPER.yaml``."""
    paper, _, table = reference.partition(".")
    tables = catalog.read_yaml(catalog.find("paper", "experiments/printed", paper))
    if table not in tables:
        raise unknown(f"printed table of {paper}:", table, tables)
    return tables[table]
