"""Figures made from trials."""

import itertools
import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from grainlab.report import samples, spec, text
from grainlab.report import statistics as st
from grainlab.report.samples import Pictures
from grainlab.report.spec import Curves
from grainlab.report.tables import split

# Okabe and Ito's colours, which stay apart for colour-blind readers; markers tell the rest apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C6D31")
_MARKERS = "os^vDPX<>hp*"
_CONTROLS = ({"color": "black", "linestyle": "--"}, {"color": "#777777", "linestyle": "-."})
_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
}
_MAX_PANELS, _MAX_SERIES = 16, 40


@dataclass
class _Drawing:
    figure: Figure
    curves: Curves = field(default_factory=dict)


def draw(
    item: Any, trials: pd.DataFrame, layout: spec.Layout, pictures: Pictures, path: Path
) -> Curves:
    """Write one figure, or raise `IncompleteError`. Returns its lines, for a tracker to chart."""
    metric = item.metric or layout.metrics[0]
    with matplotlib.rc_context(_STYLE):
        if isinstance(item, spec.Montage):
            drawing = _montage(item, trials, pictures, metric)
        else:
            plot: Any = _lines if isinstance(item, spec.Lines) else _bars
            given = pd.DataFrame(getattr(item, "data", [])).assign(status="ok")
            drawing = plot(item, st.select(trials, item.where) if given.empty else given, metric)
        width = drawing.figure.get_figwidth()
        drawing.figure.suptitle(textwrap.fill(item.title, int(width * 10)), fontsize=11)
        drawing.figure.savefig(path, dpi=110, metadata={"Software": None})
    return drawing.curves


def _panels(
    item: Any, trials: pd.DataFrame, size: tuple[float, float], margin: float, **shared: bool
) -> tuple[Figure, Iterator[tuple[str, pd.DataFrame, Axes]]]:
    parts = split(trials, item.by)
    if len(parts) > _MAX_PANELS or len(split(trials, item.series)) > _MAX_SERIES:
        raise st.IncompleteError("it would have too many panels or series to read")
    columns = min(len(parts), 2 if len(parts) == 4 else 3)
    rows = math.ceil(len(parts) / columns)
    figure = Figure((size[0] * columns + margin, size[1] * rows + 0.5), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **shared).ravel()  # type: ignore[call-overload]
    for spare in axes[len(parts) :]:
        spare.remove()
    for (name, _), panel in zip(parts, axes, strict=False):
        panel.set_title(name)
    return figure, ((name, part, panel) for (name, part), panel in zip(parts, axes, strict=False))


def _lines(item: spec.Lines, trials: pd.DataFrame, metric: str) -> _Drawing:
    figure, panels = _panels(item, trials, (4.8, 4.2), 2, sharey=True)
    drawing, handles = _Drawing(figure), {}
    colours, markers, dashes = map(itertools.cycle, (_COLOURS, _MARKERS, _CONTROLS))
    styles: dict[str, Any] = {
        name: next(dashes) | {"zorder": 3}  # type: ignore[operator]
        if name in item.controls
        else {"color": next(colours), "marker": next(markers), "markersize": 5}
        for name, _ in split(trials, item.series)
    }
    scale = 100 if item.x == "noise.density" else 1
    for panel_name, part, axes in panels:
        for name, line in split(
            part.dropna(subset=[item.x]) if item.x in part else part[:0], item.series
        ):
            summary = st.summarise(line, [item.x], metric).replace([np.inf, -np.inf], np.nan)
            x: Any = summary.index.get_level_values(0)
            if pd.api.types.is_numeric_dtype(line[item.x]):
                summary = summary.set_axis(scale * x.astype(float)).sort_index()
                x = summary.index
                if np.allclose(x, np.round(x)):
                    key = "/".join(
                        filter(None, [f"{metric} by {item.x.rpartition('.')[2]}", panel_name])
                    )
                    known = summary["mean"].dropna()
                    drawing.curves[f"{key}/{name or metric}"] = [
                        (round(s), v) for s, v in known.items()
                    ]
                    axes.xaxis.set_major_locator(
                        MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10])
                    )
            mean, sd = summary["mean"].to_numpy(), summary["sd"].to_numpy()
            (handles[name],) = axes.plot(list(x), mean, linewidth=1.3, **styles[name])
            axes.fill_between(
                list(x), mean - sd, mean + sd, color=styles[name]["color"], alpha=0.15, lw=0
            )
        if item.printed and metric in (printed := pd.DataFrame(item.printed)):
            (handles["printed"],) = axes.plot(
                scale * printed[item.x], printed[metric], "kx", markersize=8, zorder=4
            )
        axes.set_xlabel("noise density (%)" if scale == 100 else item.x)
        axes.set(ylabel=text.heading(metric), yscale="log" if item.log else "linear")
        axes.grid()
    if not handles:
        raise st.IncompleteError("the grid has no trials for it")
    if item.series:
        figure.legend(list(handles.values()), list(handles), loc="outside right center")
    return drawing


def _bars(item: spec.Bars, trials: pd.DataFrame, metric: str) -> _Drawing:
    labels = [name for name, _ in split(trials, item.series)][:_MAX_SERIES]
    size = 4.5 + 0.08 * max(map(len, labels)), 1 + 0.28 * len(labels)
    figure, panels = _panels(item, trials, size, 0.5, sharex=True)
    for _, part, axes in panels:
        summary = st.summarise(part, item.series, metric)
        summary = summary.sort_values(
            "mean", ascending=st.direction(metric) > 0, na_position="first"
        )
        names = [text.label(item.series, index) for index in summary.index]
        finite = summary.replace([np.inf, -np.inf], np.nan).fillna(0)
        colours = ["#999999" if name in item.controls else _COLOURS[0] for name in names]
        bars = axes.barh(range(len(names)), finite["mean"], xerr=finite["sd"], color=colours)
        axes.bar_label(bars, [text.number(metric, mean) for mean in summary["mean"]], padding=3)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel=text.heading(metric), xscale="log" if item.log else "linear")
        axes.margins(x=0.15, y=0.02)
    return _Drawing(figure)


def _montage(item: spec.Montage, trials: pd.DataFrame, pictures: Pictures, metric: str) -> _Drawing:
    chosen = samples.choose(item, trials.to_dict("records"))
    shown = [(row, samples.unpack(data)) for row in chosen if (data := pictures(row["trial"]))]
    if not shown:
        raise st.IncompleteError("no pictures are stored for it")
    columns = max(len(images) for _, images in shown)
    figure = Figure((2.5 * columns + 0.4, 2.65 * len(shown) + 0.5), layout="constrained")
    for (row, images), panels in zip(
        shown, figure.subplots(len(shown), columns, squeeze=False), strict=True
    ):
        for axes, (caption, image) in zip(panels, images.items(), strict=False):
            axes.imshow(image, cmap="gray", vmin=0, vmax=255)
            axes.set(title=caption, xticks=[], yticks=[])
            axes.spines[:].set_visible(True)
        name = text.label(item.rows, [text.plain(row.get(key)) for key in item.rows])
        score = f"{text.heading(metric)} {text.number(metric, row[metric])}"
        panels[0].set_ylabel(f"{textwrap.fill(name, 30)}\n{score}")
    return _Drawing(figure)
