"""The report for a grid that does not describe its own."""

from typing import Any

from grainlab.report.spec import Layout, Presentation
from grainlab.report.text import heading


def present(layout: Layout) -> Presentation:
    """Rank the methods, tabulate and plot them against the noise, and show a few pictures."""
    methods = [key for key in layout.axes if not layout.is_condition(key)]
    noise = [key for key in layout.axes if key.split(".")[0] == "noise"]
    rows = methods or layout.methods
    main, extra = layout.metrics[0], [m for m in layout.metrics[1:] if m in ("ssim", "flagged")]
    everything = [*[m for m in layout.metrics if not m.endswith("_s")][:7], "total_s"]
    tables: list[dict[str, Any]] = []
    figures: list[dict[str, Any]] = []
    if methods:
        tables.append(
            {"kind": "comparison", "name": "ranking", "title": "Ranking", "method": methods}
            | {"metrics": [*extra, "total_s"]}
        )
    if noise:
        title = f"{heading(main)} by noise"
        pivot = {
            "kind": "pivot",
            "name": "by-noise",
            "title": title,
            "rows": rows,
            "columns": noise,
        }
        tables.insert(0, pivot)
    if strengths := [key for key in noise if key != "noise"]:
        figures.append(
            {"kind": "lines", "name": "by-noise", "title": title, "x": strengths[0], "series": rows}
            | {"by": [key for key in noise if key != strengths[0]], "controls": ["all", "oracle"]}
        )
    elif methods:
        figures.append(
            {"kind": "bars", "name": "ranking", "title": "Ranking", "series": methods, "by": noise}
        )
    if (image := layout.images[-1]) in layout.axes:
        title = f"{heading(main)} by image"
        tables.append(
            {"kind": "pivot", "name": "by-image", "title": title, "rows": image, "columns": rows}
        )
    tables.append(
        {"kind": "pivot", "name": "metrics", "title": "All metrics", "rows": [*rows, *noise]}
        | {"metrics": everything}
    )
    figures.append({"kind": "montage", "name": "montage", "title": "Samples", "rows": rows})
    return Presentation.model_validate({"tables": tables, "figures": figures})
