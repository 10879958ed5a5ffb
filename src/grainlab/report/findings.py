"""The sentences at the top of a report."""

import math
import re
from collections import Counter, defaultdict

import pandas as pd

from grainlab.report import spec, text
from grainlab.report import statistics as st
from grainlab.report.tables import Table

_VERBS = {
    "holds": ("holds", "hold"),
    "mixed": ("is mixed", "are mixed"),
    "fails": ("fails", "fail"),
    "not tested": ("is not tested", "are not tested"),
}


def state(finding: spec.Finding, trials: pd.DataFrame, layout: spec.Layout) -> str:
    """A finding with its numbers filled in, or raise `IncompleteError`."""
    values: dict[str, str] = {}
    for name, view in finding.values.items():
        metric = view.metric or layout.metrics[0]
        mean = st.group_means(st.select(trials, view.where), [], metric).iloc[0]
        if math.isnan(mean):
            raise st.IncompleteError("some of its trials failed")
        values |= {name: text.number(metric, mean), f"{name}:%": f"{mean:.1%}"}
    return re.sub(r"\{([\w:%]+)\}", lambda m: values.get(m[1], m[0]), finding.text).strip()


def tally(claims: list[spec.Claim], verdicts: Table) -> list[str]:
    """How many claims hold. If all are judged by the same settings, each value has a count."""
    keys = claims[0].by if all(claim.by == claims[0].by for claim in claims) else []
    found = verdicts.numbers["verdict"]
    conditions = verdicts.numbers.get("under") if keys else None
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for under, verdict in zip(conditions or [""] * len(found), found, strict=True):
        counts[under][verdict] += 1
    sentences = []
    for under, count in counts.items():
        parts = [f"{n} {verbs[n > 1]}" for name, verbs in _VERBS.items() if (n := count[name])]
        lead = f"Verdicts on the claims {text.under(keys, under)}".rstrip()
        sentences.append(text.for_markdown(f"{lead}: {', '.join(parts)}."))
    return sentences
