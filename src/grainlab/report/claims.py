"""Verdicts on a paper's claims."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from grainlab.report import spec, text
from grainlab.report import statistics as st
from grainlab.report.tables import Table

METHOD = (
    "A claim is one paired comparison for each condition it covers, such as each density; an order "
    "is one for each pair of methods. A comparison is won or lost when its margin exceeds its "
    "standard deviation over seeds (zero if there is one seed), and level otherwise. A claim holds "
    "if it loses none and wins most, fails if it wins none or loses more than it wins, and is "
    "mixed otherwise. The margin shown is the mean over the comparisons, measured from any "
    "threshold that the claim sets; positive favours the claim."
)


def judge(claims: list[spec.Claim], trials: pd.DataFrame, layout: spec.Layout) -> Table:
    """A table with a verdict for each claim and each value of its `by`."""
    rows = [row for claim in claims for row in _verdicts(claim, trials, layout)]
    frame, table = pd.DataFrame(rows), Table(notes=[METHOD])
    for name in ("section", "claim", "under"):
        if frame[name].any():
            shown = map(text.Prose if name == "claim" else str, frame[name])
            table.add(name, frame[name], shown)
    table.keys = len(table.cells)
    table.add("verdict", frame["verdict"])
    frame = frame.reindex(columns=["metric", "margin", "margin_sd", "won", "level", "lost"])
    table.numbers |= frame.to_dict("list")
    table.cells["margin"] = [text.number(*row[:3], sign="+") for row in frame.to_numpy()]
    table.cells["metric"] = [text.heading(metric) for metric in frame["metric"]]
    table.cells["won, level, lost"] = [", ".join(map(text.plain, r[3:])) for r in frame.to_numpy()]
    return table


def _verdicts(claim: spec.Claim, trials: pd.DataFrame, layout: spec.Layout) -> Iterator[dict]:
    metric = claim.metric or layout.metrics[0]
    try:
        parts = st.groups(st.select(trials, claim.where), claim.by)
    except st.IncompleteError:
        parts = {(): trials.iloc[:0]}
    for index, part in parts.items():
        under = text.label(claim.by, index) if index else ""
        row = {"section": claim.section, "claim": claim.says, "under": under, "metric": metric}
        try:
            cells = st.groups(st.select(part, {}), claim.per).values()
            margins = [m for cell in cells for m in _margins(claim, cell, layout, metric)]
            yield row | _verdict(margins)
        except st.IncompleteError:
            yield row | {"verdict": "not tested"}


def _verdict(margins: list[pd.Series]) -> dict[str, Any]:
    means, spreads = np.array([st.mean_and_spread(margin.to_numpy()) for margin in margins]).T
    spreads = np.nan_to_num(spreads)
    won, lost = int(np.sum(means > spreads)), int(np.sum(means < -spreads))
    level = len(margins) - won - lost
    margin, spread = st.mean_and_spread(pd.concat(margins, axis=1).mean(axis=1).to_numpy())
    verdict = "fails" if not won or lost > won else "holds" if not lost and won > level else "mixed"
    counts = {"won": won, "level": level, "lost": lost}
    return {"verdict": verdict, "margin": margin, "margin_sd": spread} | counts


def _margins(
    claim: spec.Claim, trials: pd.DataFrame, layout: spec.Layout, metric: str
) -> Iterator[pd.Series]:
    """Each comparison's margin by seed."""
    pairs: list[Any] = [(claim.better, claim.than)]
    for key, values in claim.order.items():
        pairs = [({key: [a]}, {key: [b]}) for a, b in itertools.combinations(values, 2)]
    seeds = st.as_text(trials, ["seed"])["seed"].unique()
    sign = st.direction(metric)
    for better, than in pairs:
        ours = sign * _side(better, trials, layout, metric, seeds)
        theirs = sign * claim.factor * _side(than, trials, layout, metric, seeds)
        if claim.places:
            gaps = _inside(ours, theirs, *claim.places)
        elif claim.sides == "mean":
            gaps = st.differences(ours.mean(axis=0), theirs.mean(axis=0))
        else:
            pick = np.argmax if claim.sides == "any" else np.argmin
            gaps = st.differences(
                ours[pick(ours.mean(axis=1))], theirs[theirs.mean(axis=1).argmax()]
            )
        yield pd.Series(gaps + claim.slack, index=seeds)


def _inside(ours: np.ndarray, theirs: np.ndarray, first: int, last: int) -> np.ndarray:
    """The narrowest margin by which any of ours keeps a place from `first` to `last`."""
    ranked = theirs[np.argsort(-theirs.mean(axis=1))]
    margins = []
    for member in ours:
        # A method is not its own rival, so `than` may simply list the whole field.
        itself = np.flatnonzero((ranked == member).all(axis=1))[:1]
        rivals = np.delete(ranked, itself, axis=0)
        margins += (
            [st.differences(rivals[first - 2], member)] if 1 < first <= len(rivals) + 1 else []
        )
        margins += [st.differences(member, rivals[last - 1])] if last <= len(rivals) else []
    if not margins:
        raise st.IncompleteError("too few methods ran to tell those places apart")
    return min(margins, key=np.mean)


def _side(
    side: spec.Where | float, trials: pd.DataFrame, layout: spec.Layout, metric: str, seeds: Any
) -> np.ndarray:
    """A metric with a row for each member of one side and a column for each seed."""
    if not isinstance(side, dict):
        return np.full((1, len(seeds)), side)
    if not all(st.matches(trials, {key: [value]}).any() for key in side for value in side[key]):
        raise st.IncompleteError("a method that it names did not run")
    conditions = ["seed", *layout.conditions()]
    grid = st.complete_grid(st.select(trials, side), list(side), conditions, metric)
    by_seed = grid.T.groupby(level="seed").mean().reindex(seeds).T
    if by_seed.isna().any(axis=None):
        raise st.IncompleteError("the two sides ran on different seeds")
    return by_seed.to_numpy()
