"""What a search found, as a report, as settings files and as curves for MLflow."""

import math
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import yaml

from grainlab.lab.config import bare, option_label
from grainlab.lab.search.space import Search
from grainlab.report import text
from grainlab.report.spec import Curves, Layout, Presentation
from grainlab.report.statistics import direction


class Tried(NamedTuple):
    """A genome's settings and its fitness, of which more is better and NaN is a failure."""

    settings: dict[str, Any]
    fitness: float


@dataclass
class Case:
    """The search under one combination of fixed settings, where `where` picks its rows."""

    settings: dict[str, Any]
    where: dict[str, str]
    tried: dict[str, dict[tuple[str, ...], Tried]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    history: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    rows: list[dict[str, Any]] = field(default_factory=list)

    def under(self, control: dict[str, Any]) -> dict[str, Any]:
        """The settings with a control's, less the arguments of the methods that it replaces."""
        kept = {k: v for k, v in self.settings.items() if bare(k).split(".")[0] not in control}
        return kept | control

    @property
    def label(self) -> str:
        """The case's name, which is empty if it is the only one."""
        return text.label(self.where, self.where.values()) if self.where else ""

    def winners(self) -> dict[str, Tried]:
        """The fittest genome of each method. The earliest wins a tie, and a failure never wins."""
        valid = {
            m: [t for t in tried.values() if not math.isnan(t.fitness)]
            for m, tried in self.tried.items()
        }
        return {
            method: max(all_, key=lambda t: t.fitness) for method, all_ in valid.items() if all_
        }

    def close_generation(self, method: str, fitnesses: list[float]) -> None:
        """Record the best fitness so far, and this generation's mean."""
        best, finite = self.winners().get(method), list(filter(math.isfinite, fitnesses))
        self.history[f"{method} best"].append(best.fitness if best else math.nan)
        self.history[f"{method} mean"].append(fmean(finite or [math.nan]))


def _shown(value: Any) -> str:
    return option_label(value) if isinstance(value, list) else text.plain(value)


_LINES = {
    "genetic best": ("best_fitness", "genetic, best so far"),
    "genetic mean": ("mean_fitness", "genetic, mean"),
    "random best": ("random_best_fitness", "random, best so far"),
}


@dataclass
class Summary:
    """The finished cases of a search. `sign` turns a fitness back into `metric`."""

    search: Search
    cases: list[Case]
    metric: str
    sign: int
    layout: Layout

    def _points(self, case: Case, line: str) -> list[tuple[int, float]]:
        values = enumerate(case.history[line], 1)
        return [(step, self.sign * value) for step, value in values if math.isfinite(value)]

    def curves(self) -> Curves:
        """Fitness by generation."""
        return {
            f"{case.label}/{key}".lstrip("/"): self._points(case, line)
            for case in self.cases
            for line, (key, _) in _LINES.items()
        }

    def best_files(self) -> dict[str, str]:
        """``best.yaml`` for the first case and, if there are several, a file named for each."""
        files: dict[str, str] = {}
        for case in self.cases:
            if winner := case.winners().get("genetic"):
                # A training image decides the result too. Its full path stays private.
                fixed = {
                    key: os.path.relpath(value)
                    if key in self.layout.images and Path(value).is_absolute()
                    else value
                    for key, value in case.settings.items()
                }
                content = yaml.safe_dump({"settings": fixed | winner.settings}, sort_keys=False)
                if case is self.cases[0]:
                    files["best.yaml"] = content
                if case.label:
                    files[f"best-{re.sub(r'[^A-Za-z0-9.-]+', '-', case.label).strip('-')}.yaml"] = (
                        content
                    )
        return files

    def presentation(self, defaults: dict[str, Any]) -> Presentation:
        """The report. `defaults` is a row that ran with the baseline's settings."""
        search, varied = self.search, list(self.cases[0].where)
        metrics = [self.metric, *(m for m in ("flagged", "total_s") if m in self.layout.metrics)]
        parameters = [
            {"setting": key, search.baseline: text.plain(defaults.get(key))}
            | {
                ", ".join(filter(None, [method, case.label])): _shown(winner.settings.get(key))
                for case in self.cases
                for method, winner in case.winners().items()
            }
            for key in search.space
        ]
        convergence = [
            {"case": case.label, "line": name, "generation": step, self.metric: value}
            for case in self.cases
            for line, (_, name) in _LINES.items()
            for step, value in self._points(case, line)
        ]
        tables = [
            {"kind": "pivot", "name": "test", "title": "On the test image"}
            | {"rows": [*varied, "candidate"], "metrics": list(dict.fromkeys(metrics))},
            {
                "kind": "listing",
                "name": "parameters",
                "title": "Settings found",
                "data": parameters,
            },
        ]
        lines = {"kind": "lines", "name": "convergence", "title": "Fitness on the validation image"}
        lines |= {"x": "generation", "series": "line", "by": "case", "metric": self.metric}
        sides = ("better", "than")[:: self.sign * direction(self.metric)]
        claims = [
            {"says": f"The genetic winner beats {name}.", "metric": self.metric, "by": varied}
            | dict(zip(sides, ({"candidate": "genetic"}, {"candidate": rival}), strict=True))
            for rival, name in {
                search.baseline: f"the {search.baseline}",
                "random": "random search",
            }.items()
        ]
        return Presentation.model_validate(
            {
                "title": search.title,
                "about": f"{search.about.strip()}\n\n{self._method()}",
                "where": {"stage": "test"},
                "findings": list(map(self._finding, self.cases)),
                "tables": tables,
                "figures": [lines | {"data": convergence}] if convergence else [],
                "claims": claims,
            }
        )

    def _method(self) -> str:
        counts = ", ".join(str(len(case.tried["genetic"])) for case in self.cases)
        images = {row[self.layout.images[-1]] for case in self.cases for row in case.rows}
        return (
            f"Evolution ran {self.search.generations} generations of {self.search.population} on "
            f"{text.for_markdown(', '.join(sorted(images)))}, and random search drew as many "
            f"genomes as evolution had distinct ones ({counts}). No choice saw the test image."
        )

    def _finding(self, case: Case) -> dict[str, Any]:
        lead = f"Under {text.for_markdown(case.label)}, the" if case.label else "The"
        if "genetic" not in case.winners():
            return {"text": f"{lead} search has no winner: every genome failed or gave NaN."}
        names = {"genetic": "genetic", "baseline": self.search.baseline, "random": "random"}
        return {
            "text": f"{lead} genetic winner's {text.heading(self.metric)} on the test image is "
            f"{{genetic}}, against {{baseline}} for the {text.for_markdown(self.search.baseline)} "
            "and {random} for random search.",
            "values": {
                key: {"metric": self.metric, "where": case.where | {"candidate": candidate}}
                for key, candidate in names.items()
            },
        }
