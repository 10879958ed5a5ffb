"""Bringing MLflow up to date with the trial store.

Each sweep is a parent run and each of its trials a child. Tags say which stored result a run
shows, so whatever a crash or an outage left undone is found again by comparing the two.
"""

import contextlib
import json
import logging
import math
import textwrap
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from grainlab.lab.sources import digest
from grainlab.lab.store import Store, Sweep
from grainlab.lab.tracking import views
from grainlab.lab.tracking.client import connect, experiment_id, safe_key
from grainlab.report.samples import unpack
from grainlab.report.text import plain

logger = logging.getLogger(__name__)

_STATUS = {
    "running": "RUNNING",
    "interrupted": "KILLED",
    "failed": "FAILED",
    "finished": "FINISHED",
}
_PARENT = "mlflow.parentRunId"
_POLL_SECONDS = 2


class _Logged(NamedTuple):
    """A run, the version of the stored thing that it shows in full, and its parent."""

    run: str
    version: str | None = None
    parent: str | None = None


class Mirror:
    """Copies one results folder's store to MLflow. `hurry` makes it stop adding children."""

    def __init__(self, root: Path, hurry: threading.Event | None = None) -> None:
        self.client = connect(root)
        self._root, self._store, self._hurry = root, Store(root), hurry or threading.Event()
        self._experiments: dict[str, str] = {}
        self._parents: dict[str, _Logged] = {}
        self._children: dict[str, dict[str, _Logged]] = {}

    def catch_up(self) -> None:
        """Log all that MLflow lacks."""
        sweeps = self._store.sweeps()
        latest = {sweep.folder: sweep for sweep in sweeps}
        for sweep in sweeps:
            self._sync(sweep, owns_folder=latest[sweep.folder] is sweep)

    def _search(self, experiment: str, tag: str, value: str, key: str) -> dict[str, _Logged]:
        found, page = {}, None
        while page is None or page.token:
            page = self.client.search_runs(
                [experiment],
                f"tags.`{tag}` = '{value}'",
                max_results=500,
                page_token=page.token if page is not None else None,
            )
            for run in page:
                tags, ended = run.data.tags, run.info.status != "RUNNING"
                version = tags.get("grainlab.version") if ended else None
                found[tags[key]] = _Logged(run.info.run_id, version, tags.get(_PARENT))
        return found

    def _sync(self, sweep: Sweep, *, owns_folder: bool) -> None:
        if sweep.experiment not in self._experiments:
            experiment = experiment_id(self.client, self._root, sweep.experiment)
            self._experiments[sweep.experiment] = experiment
            self._parents |= self._search(
                experiment, "grainlab.store", self._store.id, "grainlab.sweep"
            )
        experiment, members = self._experiments[sweep.experiment], self._store.members(sweep)
        version = digest(sweep.state, sweep.summary, members)
        if sweep.id not in self._parents:
            tags = {"grainlab.store": self._store.id, "grainlab.sweep": sweep.id}
            # Chart legends start with the run's name, so a long one would hide the method's.
            name = textwrap.shorten(
                sweep.name, max(40, len(sweep.experiment) + 2), placeholder=" …"
            )
            tags["command"] = sweep.name[:5000]
            run = self.client.create_run(experiment, tags=tags, run_name=name)
            self._parents[sweep.id] = _Logged(run.info.run_id)
        parent = self._parents[sweep.id]
        if parent.version == version:
            return

        scope = digest(self._store.id, sweep.folder)
        if scope not in self._children:
            self._children[scope] = self._search(
                experiment, "grainlab.folder", scope, "grainlab.trial"
            )
        children = self._children[scope]
        for key, serial in members:
            child = children.get(key)
            if self._hurry.is_set():
                version = "incomplete"
                break
            if child is None:
                tags = {"grainlab.folder": scope, "grainlab.trial": key, _PARENT: parent.run}
                name = self._store.member(sweep, key)[0][:240]
                child = _Logged(
                    self.client.create_run(experiment, tags=tags, run_name=name).info.run_id,
                    None,
                    parent.run,
                )
            if child.parent != parent.run:
                self.client.set_tag(child.run, _PARENT, parent.run)
            if child.version != str(serial):
                self._log_trial(child.run, sweep, key, serial)
            children[key] = _Logged(child.run, str(serial), parent.run)

        if sweep.state != "running":
            self._log_summary(
                parent.run, sweep, version, with_files=owns_folder and version != "incomplete"
            )
        self._parents[sweep.id] = _Logged(parent.run, version)

    def _log(
        self,
        run: str,
        metrics: list[tuple[str, float, int]],
        params: Mapping[str, Any],
        tags: Mapping[str, Any],
    ) -> None:
        from mlflow.entities import Metric, Param, RunTag

        now = int(time.time() * 1000)
        self.client.log_batch(
            run,
            [Metric(safe_key(key), value, now, step) for key, value, step in metrics],
            [Param(safe_key(key), plain(value)[:6000]) for key, value in params.items()],
            [RunTag(safe_key(key), plain(value)[-5000:]) for key, value in tags.items()],
        )

    def _log_trial(self, run: str, sweep: Sweep, key: str, serial: int) -> None:
        result, (_, row) = self._store.result(key), self._store.member(sweep, key)
        if pictures := self._store.pictures(key):
            for caption, picture in unpack(pictures).items():
                self.client.log_image(run, picture, key=safe_key(caption), step=0, synchronous=True)
        logged = self.client.get_run(run).data.params if self._is_known(sweep, key) else {}
        params = {k: v for k, v in row.items() if k != "trial" and safe_key(k) not in logged}
        # MLflow would store an infinite PSNR as 1.8e308, which flattens every chart.
        finite = {name: value for name, value in result.metrics.items() if math.isfinite(value)}
        tags: dict[str, Any] = {k: str(v) for k, v in result.metrics.items() if k not in finite}
        if result.error:
            tags |= {"error": result.error, "traceback": result.trace}
        metrics = [(name, value, 0) for name, value in finite.items()]
        self._log(run, metrics, params, tags | {"grainlab.version": serial})
        if logged and not result.error:
            for stale in self.client.get_run(run).data.tags.keys() & {"error", "traceback"}:
                self.client.delete_tag(run, stale)
        self.client.set_terminated(run, "FAILED" if result.error else "FINISHED")

    def _is_known(self, sweep: Sweep, key: str) -> bool:
        return key in self._children[digest(self._store.id, sweep.folder)]

    def _log_summary(self, run: str, sweep: Sweep, version: str, *, with_files: bool) -> None:
        from PIL import Image

        summary = json.loads(sweep.summary)
        shown = self.client.get_run(run).data.tags.get("grainlab.summary")
        current = digest(sweep.summary)
        if summary and shown != current and with_files:
            for path in (self._root / sweep.folder / name for name in summary["files"]):
                if path.is_file():
                    self.client.log_artifact(run, str(path))
                if path.is_file() and path.suffix == ".png":
                    with Image.open(path) as image:
                        self.client.log_image(run, image, key=path.stem, step=0, synchronous=True)
            curves = summary["curves"].items()
            metrics = [(key, value, step) for key, curve in curves for step, value in curve]
            images = [name[:-4] for name in summary["files"] if name.endswith(".png")]
            images.sort(key=lambda name: not name.startswith("montage"))
            view = views.saved_view(map(safe_key, summary["curves"]), images, summary["columns"])
            self.client.set_experiment_tag(self._experiments[sweep.experiment], views.TAG, view)
            self._log(run, metrics, {}, summary["tags"] | {"grainlab.summary": current})
        self.client.set_terminated(run, _STATUS[sweep.state])
        self.client.set_tag(run, "grainlab.version", version)


@contextlib.contextmanager
def mirroring(root: Path) -> Iterator[None]:
    """Keep MLflow up to date in the background while the body runs, and finish afterwards.

    A tracking fault costs no result: it is logged, and the next command catches up.
    """
    finish, hurry = threading.Event(), threading.Event()

    def follow() -> None:
        try:
            mirror = Mirror(root, hurry)
            while not finish.is_set():
                mirror.catch_up()
                finish.wait(_POLL_SECONDS)
            mirror.catch_up()
        except Exception as error:
            cause = " ".join(str(error).split())[:200]
            logger.warning("MLflow is behind, and the next run will catch it up: %s", cause)

    thread = threading.Thread(target=follow, name="mlflow", daemon=True)
    thread.start()
    try:
        yield
        finish.set()
        thread.join(3 * _POLL_SECONDS)
        if thread.is_alive():
            logger.info("The results are written; finishing MLflow's copy.")
            thread.join()
    except BaseException:
        hurry.set()
        finish.set()
        thread.join(20)
        raise
