"""Tables made from trials."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from grainlab.report import spec, text
from grainlab.report import statistics as st


@dataclass
class Table:
    """The same table twice: `numbers` for CSV, and `cells` of text for people.

    The first `keys` columns of `cells` say what a row is. `finding` sums the table up.
    """

    numbers: dict[str, list[Any]] = field(default_factory=dict)
    cells: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    keys: int = 1
    finding: str = ""

    def add(self, name: str, values: Any, shown: Any = None, heading: str | None = None) -> None:
        """Append a column."""
        self.numbers[name] = list(values)
        self.cells[heading or name] = list(map(text.plain, values) if shown is None else shown)

    def add_keys(self, keys: list[str], index: Any) -> None:
        """Append the columns that say what each row is."""
        for key, values in zip(keys, zip(*index, strict=True), strict=True):
            self.add(key, values, [text.cell(key, value) for value in values], text.heading(key))
        self.keys = len(self.cells)

    def add_summary(self, name: str, heading: str, metric: str, summary: pd.DataFrame) -> None:
        """Append a mean with its spread."""
        shown = [text.number(metric, *row) for row in summary.itertuples(index=False)]
        self.add(name, summary["mean"], shown, heading)
        self.numbers[f"{name}_sd"] = list(summary["sd"])

    def add_means(self, trials: pd.DataFrame, index: pd.MultiIndex, metrics: list[str]) -> None:
        """Append each metric's mean and spread for the rows of `index`."""
        for metric in dict.fromkeys(metrics):
            summary = st.summarise(trials, index.names, metric).reindex(index)
            self.add_summary(metric, text.heading(metric), metric, summary)

    def add_printed(self, records: spec.Records, keys: list[str], index: Any) -> pd.DataFrame:
        """Append a paper's numbers, and return their means by row."""
        printed = pd.DataFrame(records)
        found = list(st.as_text(printed, keys).itertuples(index=False, name=None))
        means = {}
        for column in printed.columns.difference(keys, sort=False):
            repeats = [printed[column][[key == row for key in found]].dropna() for row in index]
            means[column] = [values.mean() for values in repeats]
            shown = [", ".join(map(text.plain, values)) or text.BLANK for values in repeats]
            self.add(f"printed_{column}", means[column], shown, f"printed {text.heading(column)}")
        return pd.DataFrame(means)

    def note_correlation(self, ours: Any, printed: Any) -> None:
        """Say how well our order agrees with the paper's."""
        if math.isfinite(rho := st.rank_correlation(ours, printed)):
            self.notes.append(
                f"Rank correlation with the printed values (Spearman's ρ): {rho:.2f}."
            )


def build_table(item: spec.Table, trials: pd.DataFrame, layout: spec.Layout) -> Table:
    """Make one table, or raise `IncompleteError`."""
    if isinstance(item, spec.Listing):
        table = Table()
        for name, values in pd.DataFrame(item.data, dtype=object).items():
            table.add(str(name), values)
        return table
    builder: dict[str, Any] = {
        "pivot": _pivot,
        "ranking": _ranking,
        "scores": _scores,
        "comparison": _comparison,
    }
    trials = st.select(trials, item.where)
    table = builder[item.kind](item, trials, layout, item.metric or layout.metrics[0])
    table.notes += averaged_over(item, trials, layout)
    return table


def averaged_over(item: spec.View, trials: pd.DataFrame, layout: spec.Layout) -> list[str]:
    """A note that names the axes, other than the seed, which a table or figure pools."""
    shown = [key for key, values in item.conditions() if not values and key in layout.axes]
    others = [key for key in layout.axes if key not in (*shown, "seed")]
    # No column is called "", so it is blank and groups everything when no axis is shown.
    cells = st.as_text(trials, ["", *shown, *others]).groupby(["", *shown])
    pooled = [text.heading(key) for key in others if cells[key].nunique().max() > 1]
    return [f"Averaged over {', '.join(pooled)}."] if pooled else []


def _pivot(item: spec.Pivot, trials: pd.DataFrame, layout: spec.Layout, metric: str) -> Table:
    table, metrics = Table(), item.metrics or [metric]
    index = _nested(st.combinations(trials, item.rows))
    table.add_keys(item.rows, index)
    if not item.columns:
        table.add_means(trials, index, metrics)
    else:
        parts = st.groups(trials, item.columns).items()
        for each, (column, part) in itertools.product(metrics, parts):
            name = heading = text.label(item.columns, column)
            if len(metrics) > 1:
                name, heading = f"{name} {each}", f"{name}: {text.heading(each)}"
            summary = st.summarise(part, item.rows, each).reindex(index)
            table.add_summary(name, heading, each, summary)
        across = " and ".join(map(text.heading, item.columns))
        cells = f"Cells: {text.heading(metrics[0])}. " * (len(metrics) == 1)
        table.notes.append(f"{cells}Columns: {across}.")
    if item.printed:
        printed = table.add_printed(item.printed, item.rows, index)
        compares_methods = not any(map(layout.is_condition, item.rows))
        if compares_methods and metrics[0] in printed and not item.columns:
            table.note_correlation(table.numbers[metrics[0]], printed[metrics[0]])
    return table


def _nested(index: pd.MultiIndex) -> pd.MultiIndex:
    """Rows gathered under their first key, then their second, and otherwise in the same order."""
    rows = index.to_frame(index=False)
    firsts = [
        rows.groupby(index.names[:depth], sort=False).ngroup()
        for depth in range(index.nlevels, 0, -1)
    ]
    return index[np.lexsort(firsts)]


def _points(
    item: spec.Ranking | spec.Scores, trials: pd.DataFrame, layout: spec.Layout, metric: str
) -> pd.DataFrame:
    """Points with a row for each method and a column for each value of `per`."""
    grid = st.complete_grid(trials, item.method, [*item.per, *layout.conditions()], metric)
    means = st.column_means(grid, item.per).reindex(columns=st.combinations(trials, item.per))
    return st.points(st.direction(metric) * means)


def _ranking(item: spec.Ranking, trials: pd.DataFrame, layout: spec.Layout, metric: str) -> Table:
    points = _points(item, trials, layout, metric)
    names = [text.label(item.method, method) for method in points.index]
    printed = {tuple(text.plain(r.get(k)) for k in item.per): r["order"] for r in item.printed}
    rows: list[tuple[st.Index, str, list[list[str]], float]] = []
    for condition in points.columns:
        ours = points[condition].set_axis(names).sort_values(ascending=False, kind="stable")
        theirs = printed.get(condition, [])
        places = [-theirs.index(name) if name in theirs else math.nan for name in ours.index]
        tiers = [list(tied.index) for _, tied in ours.groupby(ours, sort=False)]
        rows.append((condition, "ours", tiers, st.rank_correlation(list(ours), places)))
        if theirs:
            rows.append((condition, "printed", [[str(name)] for name in theirs], math.nan))
    conditions, sources, orders, correlations = zip(*rows, strict=True)
    table = Table(notes=[f"Best first, by {text.heading(metric)}."])
    table.add_keys(item.per, conditions)
    if printed:
        table.add("source", sources)
    table.cells["ranking"] = [" > ".join(map(" = ".join, order)) for order in orders]
    flat = [[n + " (tie)" * (len(tier) > 1) for tier in order for n in tier] for order in orders]
    for place, column in enumerate(itertools.zip_longest(*flat), 1):
        table.numbers[str(place)] = list(column)
    if printed:
        shown = [f"{rho:.2f}" if math.isfinite(rho) else "" for rho in correlations]
        table.add("spearman", correlations, shown, "Spearman's ρ")
    return table


def _scores(item: spec.Scores, trials: pd.DataFrame, layout: spec.Layout, metric: str) -> Table:
    totals = _points(item, trials, layout, metric).sum(axis=1)
    totals = totals.sort_values(ascending=False, kind="stable")
    table = Table(notes=["In each ranking the best of n methods gets n points; ties share points."])
    table.add_keys(item.method, totals.index)
    table.add("points", totals)
    table.add_means(trials, totals.index, [metric, *item.metrics])
    if item.printed:
        table.note_correlation(
            totals, table.add_printed(item.printed, item.method, totals.index)["points"]
        )
    return table


def _comparison(
    item: spec.Comparison, trials: pd.DataFrame, layout: spec.Layout, metric: str
) -> Table:
    # Trials on one image are not independent, so with several images those are the pairs.
    image = layout.images[-1]
    unit, units = (image, "images") if trials[image].nunique() > 1 else ("seed", "seeds")
    grid = st.complete_grid(trials, item.method, [unit, *layout.conditions()], metric)
    paired = st.column_means(grid, [unit])
    merit = (st.direction(metric) * paired.mean(axis=1)).sort_values(ascending=False, kind="stable")
    baseline = merit.index[0]
    if item.baseline:
        baseline = tuple(st.as_text(st.select(trials, item.baseline), item.method).iloc[0])
    gaps = st.differences(paired.loc[merit.index], paired.loc[[baseline]])
    means, lows, highs = zip(*map(st.paired_interval, gaps), strict=True)

    table = Table()
    table.add("rank", merit.rank(ascending=False, method="min").astype(int))
    table.add_keys(item.method, merit.index)
    table.add_means(trials, merit.index, [metric, *item.metrics])
    rivals = np.where([method == baseline for method in merit.index], np.nan, means)
    table.add("difference", means, [text.number(metric, gap, sign="+") for gap in rivals])
    table.numbers |= {"ci_low": list(lows), "ci_high": list(highs)}
    table.cells["95% interval"] = [
        f"{text.number(metric, low, sign='+')} to {text.number(metric, high, sign='+')}"
        if math.isfinite(low) and method != baseline
        else text.BLANK
        for method, low, high in zip(merit.index, lows, highs, strict=True)
    ]
    pairs = paired.shape[1]
    interval = f"paired t intervals over {pairs} {units}, not adjusted for multiple comparisons"
    table.notes.append(
        f"Differences in {text.heading(metric)} from {text.label(item.method, baseline)}; "
        f"{interval if pairs > 1 else 'intervals need several seeds or images'}."
    )
    leaders = [
        f"{text.label(item.method, method)} ({text.number(metric, st.direction(metric) * value)})"
        for method, value in merit[:3].items()
    ]
    table.finding = f"Best first, by mean {text.heading(metric)}: {'; '.join(leaders)}."
    return table
