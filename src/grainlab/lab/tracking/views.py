"""Saved views for MLflow's UI, which by itself draws each curve in a small chart of its own."""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import PurePosixPath
from typing import Any

_PREFIX = "mlflow.sharedViewState."
_CHARTS, _RUNS = "grainlab", "grainlab-trials"
_TAG_LIMIT = 5000


def saved_views(curves: Iterable[str], images: list[str], columns: list[str]) -> dict[str, str]:
    """The experiment's tags for a view of its charts, and one of its trials, best first."""
    charts = _packed(_CHARTS, _charts(curves, images, columns))
    if len(charts) > _TAG_LIMIT:
        charts = _packed(_CHARTS, _charts([], images, columns))
    # Unless it sorts by a column, MLflow folds the trials away under their parent.
    trials = {"selectedColumns": columns, "orderByKey": columns[0], "orderByAsc": False}
    return {_PREFIX + _CHARTS: charts, _PREFIX + _RUNS: _packed(_RUNS, trials)}


def queries(tags: Container[str]) -> dict[str, str]:
    """What to add to the link of an experiment with these `tags`, for its runs and its charts."""
    runs, charts = (f"&viewStateShareKey={n}" * (_PREFIX + n in tags) for n in (_RUNS, _CHARTS))
    return {"runs": runs or charts, "charts": f"{charts}&compareRunsMode=CHART"}


def _charts(curves: Iterable[str], images: list[str], columns: list[str]) -> dict[str, Any]:
    """One chart for each folder of curves, then the images."""
    folders = defaultdict(list)
    for key in curves:
        folders[str(PurePosixPath(key).parent)].append(key)
    charts: list[dict[str, Any]] = [
        {"type": "LINE", "metricKey": keys[0], "selectedMetricKeys": keys, "xAxisKey": "step"}
        | {"displayName": "fitness by generation" if folder == "." else folder}
        | {"lineSmoothness": 0, "scaleType": "linear", "xAxisScaleType": "linear", "range": {}}
        for folder, keys in folders.items()
    ]
    charts += [
        {"type": "IMAGE", "imageKeys": [key], "step": 0, "showRunParams": False} for key in images
    ]
    section = {"uuid": "grainlab", "name": "Report", "display": True, "isReordered": True}
    return {
        "selectedColumns": columns,
        "isAccordionReordered": True,
        "compareRunSections": [section | {"columns": 1, "cardHeight": 500}],
        "compareRunCharts": [
            chart | {"uuid": str(place), "metricSectionId": "grainlab", "runsCountToCompare": 10}
            for place, chart in enumerate(charts)
        ],
    }


def _packed(name: str, state: dict[str, Any]) -> str:
    packed = base64.b64encode(zlib.compress(json.dumps(state).encode())).decode()
    return json.dumps({"name": name, "createdAt": 0, "state": f"deflate;{packed}"})
