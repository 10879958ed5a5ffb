"""Selecting trials, and the means, points and intervals made from them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from grainlab.report.text import plain

_LOWER_IS_BETTER = {
    "mse",
    "mae",
    "flagged",
    "missed",
    "false_alarms",
    "iterations",
    "misclassified",
}


class IncompleteError(Exception):
    """The trials cannot support a table, a figure or a verdict. The message says why."""


def direction(metric: str) -> int:
    """1 if higher is better, -1 if lower is."""
    return -1 if metric in _LOWER_IS_BETTER or metric.endswith("_s") else 1


def as_text(trials: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Some columns as text. One that the trials lack is blank."""
    return trials.reindex(columns=list(dict.fromkeys(keys))).astype(object).map(plain)


def select(trials: pd.DataFrame, where: Mapping[str, list[Any]]) -> pd.DataFrame:
    """The trials that have one of the listed values for every key."""
    for key, values in where.items():
        trials = trials[as_text(trials, [key])[key].isin([plain(value) for value in values])]
    if trials.empty:
        raise IncompleteError("the grid has no trials for it")
    return trials


def group_means(trials: pd.DataFrame, keys: Sequence[str], metric: str) -> pd.Series:
    """A metric's mean for each combination of `keys`, in the order of the grid.

    The index is always a `MultiIndex` of text. A group with a failed trial has no mean, since
    the rest of it would not be comparable with other groups.
    """
    values = trials.reindex(columns=[metric])[metric].astype(float)
    text = as_text(trials, keys)
    grouped = pd.DataFrame({"value": values, "failed": trials["status"] != "ok"}).groupby(
        [text[key] for key in text], sort=False
    )
    means = grouped["value"].mean().mask(grouped["failed"].any())
    return means.set_axis(pd.MultiIndex.from_frame(means.index.to_frame()))


def summarise(trials: pd.DataFrame, keys: Sequence[str], metric: str) -> pd.DataFrame:
    """The ``mean`` and its standard deviation over seeds, ``sd``, by `keys`."""
    by_seed = group_means(trials, [*keys, "seed"], metric)
    grouped = by_seed.groupby(level=list(keys), sort=False)
    with np.errstate(invalid="ignore"):
        summary = pd.DataFrame({"mean": grouped.mean(), "sd": grouped.std()})
    summary.index = pd.MultiIndex.from_frame(summary.index.to_frame())
    failed = group_means(trials.assign(one=1), keys, "one").isna()
    summary.loc[failed.to_numpy()] = np.nan
    return summary


def complete_grid(
    trials: pd.DataFrame, methods: Sequence[str], conditions: Sequence[str], metric: str
) -> pd.DataFrame:
    """A metric with a row for each method and a column for each condition, with no gaps."""
    conditions = [key for key in dict.fromkeys(conditions) if key not in methods]
    means = group_means(trials.assign(all=""), [*methods, *conditions, "all"], metric)
    order = pd.MultiIndex.from_frame(as_text(trials, methods).drop_duplicates())
    wide = means.unstack([*conditions, "all"])
    wide.index = pd.MultiIndex.from_frame(wide.index.to_frame())
    wide.columns = pd.MultiIndex.from_frame(wide.columns.to_frame())
    wide = wide.reindex(order)
    if (gaps := wide.isna().any(axis=1)).any():
        names = "; ".join(", ".join(method) for method in wide.index[gaps][:5])
        raise IncompleteError(f"the grid is incomplete: trials are missing or failed for {names}")
    return wide


def points(values: pd.DataFrame) -> pd.DataFrame:
    """Rank each column: the highest of n values gets n points, and ties share theirs equally.

    Examples
    --------
    >>> points(pd.DataFrame({"psnr": [30.0, 20.0, 30.0]}))["psnr"].tolist()
    [2.5, 1.0, 2.5]
    """
    return values.rank(method="average")


def rank_correlation(ours: Sequence[float], printed: Sequence[float]) -> float:
    """Spearman's ρ over the pairs that have both values; NaN if that is undefined."""
    pairs = pd.DataFrame({"ours": list(ours), "printed": list(printed)}, dtype=float).dropna()
    if len(pairs) < 3 or pairs.nunique().min() < 2:
        return math.nan
    return float(pairs.corr("spearman").iloc[0, 1])


def differences(first: Any, second: Any) -> np.ndarray:
    """``first - second``, in which two perfect results (infinite PSNR) differ by nothing."""
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    with np.errstate(invalid="ignore"):
        return np.where(first == second, 0.0, first - second)


def mean_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The mean and the sample standard deviation, which is NaN for a single value."""
    with np.errstate(invalid="ignore"):
        return float(values.mean()), float(values.std(ddof=1)) if values.size > 1 else math.nan


def paired_interval(gaps: np.ndarray) -> tuple[float, float, float]:
    """The mean of paired differences and its 95% Student's t interval."""
    mean, spread = mean_and_spread(gaps)
    half = float(special.stdtrit(gaps.size - 1, 0.975)) * spread / math.sqrt(gaps.size)
    return mean, mean - half, mean + half
