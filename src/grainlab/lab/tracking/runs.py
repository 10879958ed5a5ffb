"""Writing runs to MLflow: one by one through its client, or many at once into our SQLite file."""

import contextlib
import functools
import math
import sqlite3
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from grainlab.lab.tracking.client import safe_key
from grainlab.lab.worker import Result
from grainlab.report.text import plain

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment

_key = functools.lru_cache(1024)(safe_key)


class Content(NamedTuple):
    """What a run shows, within MLflow's limits. A metric is ``(key, value, step)``."""

    name: str
    status: str
    metrics: list[tuple[str, float, int]]
    params: dict[str, str]
    tags: dict[str, str]


def content(
    name: str,
    status: str,
    metrics: Sequence[tuple[str, float, int]],
    params: Mapping[str, Any],
    tags: Mapping[str, Any],
) -> Content:
    """Make keys and values acceptable to MLflow. A long tag keeps its end, as suits a traceback."""
    return Content(
        name[:240],
        status,
        [(_key(key), value, step) for key, value, step in metrics],
        {_key(key): plain(value)[:6000] for key, value in params.items()},
        {_key(key): plain(value)[-5000:] for key, value in tags.items()},
    )


def trial_content(name: str, row: dict[str, Any], result: Result, tags: dict[str, Any]) -> Content:
    """A trial as a run."""
    # MLflow would store an infinite PSNR as 1.8e308, which flattens every chart.
    finite = {key: value for key, value in result.metrics.items() if math.isfinite(value)}
    tags = {key: str(value) for key, value in result.metrics.items() if key not in finite} | tags
    if result.error:
        tags |= {"error": result.error, "traceback": result.trace}
    params = {key: value for key, value in row.items() if key != "trial"}
    metrics = [(key, value, 0) for key, value in finite.items()]
    return content(name, "FAILED" if result.error else "FINISHED", metrics, params, tags)


def write(client: "MlflowClient", run: str, shown: Content) -> None:
    """Fill in an existing run and end it."""
    from mlflow.entities import Metric, Param, RunTag

    now, before = int(time.time() * 1000), client.get_run(run).data
    for stale in before.tags.keys() & {"error", "traceback"} - shown.tags.keys():
        client.delete_tag(run, stale)
    client.log_batch(
        run,
        [Metric(key, value, now, step) for key, value, step in shown.metrics],
        # A parameter cannot change, and a renamed image would change one.
        [Param(key, value) for key, value in shown.params.items() if key not in before.params],
        [RunTag(key, value) for key, value in shown.tags.items()],
    )
    client.set_terminated(run, shown.status)


def insert(database: Path, experiment: "Experiment", contents: Sequence[Content]) -> list[str]:
    """Add finished runs in one transaction, and return their ids.

    The client spends more time on one run than most trials take. The tests hold these rows equal
    to the client's.
    """
    now, ids = int(time.time() * 1000), [uuid.uuid4().hex for _ in contents]
    with contextlib.closing(sqlite3.connect(database, timeout=60)) as db, db:
        for run, shown in zip(ids, contents, strict=True):
            artifacts = f"{experiment.artifact_location}/{run}/artifacts"
            db.execute(
                """INSERT INTO runs (run_uuid, name, status, start_time, end_time, artifact_uri,
                    experiment_id, source_type, source_name, entry_point_name, user_id,
                    source_version, lifecycle_stage)
                VALUES (?, ?, ?, ?, ?, ?, ?, 'UNKNOWN', '', '', 'unknown', '', 'active')""",
                (run, shown.name, shown.status, now, now, artifacts, experiment.experiment_id),
            )
            tags = shown.tags | {"mlflow.runName": shown.name}
            for table, pairs in (("params", shown.params), ("tags", tags)):
                db.executemany(
                    f"INSERT INTO {table} (key, value, run_uuid) VALUES (?, ?, ?)",
                    [(*pair, run) for pair in pairs.items()],
                )
            for table in ("metrics", "latest_metrics"):
                db.executemany(
                    f"INSERT INTO {table} (key, value, step, timestamp, is_nan, run_uuid) "
                    "VALUES (?, ?, ?, ?, 0, ?)",
                    [(*metric, now, run) for metric in shown.metrics],
                )
    return ids
