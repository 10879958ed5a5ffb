"""Saved views for MLflow's UI, which by itself draws each curve in a small chart of its own."""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

TAG = "mlflow.sharedViewState.grainlab"
QUERY = "viewStateShareKey=grainlab"

_TAG_LIMIT = 5000


def saved_view(curves: Iterable[str], images: list[str], columns: list[str]) -> str:
    """The experiment tag for a view with one chart for each folder of curves, then the images."""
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
    state = {
        "selectedColumns": columns,
        "isAccordionReordered": True,
        "compareRunSections": [section | {"columns": 1, "cardHeight": 500}],
        "compareRunCharts": [
            chart | {"uuid": str(place), "metricSectionId": "grainlab", "runsCountToCompare": 10}
            for place, chart in enumerate(charts)
        ],
    }
    packed = base64.b64encode(zlib.compress(json.dumps(state).encode())).decode()
    tag = json.dumps({"name": "grainlab", "createdAt": 0, "state": f"deflate;{packed}"})
    return tag if len(tag) <= _TAG_LIMIT else saved_view([], images, columns)
