"""Bringing MLflow up to date with the trial store.

Each sweep is a parent run and each of its trials a child. Tags say which stored result a run
shows, so whatever a crash or an outage left undone is found again by comparing the two.
"""

import contextlib
import functools
import json
import logging
import textwrap
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from grainlab.lab.sources import digest
from grainlab.lab.store import Store, Sweep
from grainlab.lab.tracking import runs, views
from grainlab.lab.tracking.client import DATABASE, connect, experiment_id, safe_key, user_uri
from grainlab.report.samples import unpack

logger = logging.getLogger(__name__)

_STATUS = {
    "running": "RUNNING",
    "interrupted": "KILLED",
    "failed": "FAILED",
    "finished": "FINISHED",
}
_PARENT = "mlflow.parentRunId"
_SCOPE, _ID, _VERSION, _REPORT = (f"grainlab.{tag}" for tag in ("scope", "id", "version", "report"))
_BATCH = 500
_POLL_SECONDS = 2


class _Logged(NamedTuple):
    """A run, the version of the stored thing that it shows in full, and its parent."""

    run: str
    version: str | None = None
    parent: str | None = None


class Mirror:
    """Copies one results folder's store to MLflow. `hurry` makes it stop adding children."""

    def __init__(self, root: Path, hurry: threading.Event | None = None) -> None:
        self._client = connect(root)
        self._root, self._store, self._hurry = root, Store(root), hurry or threading.Event()
        self._experiment = functools.cache(functools.partial(experiment_id, self._client, root))
        self._logged = functools.cache(self._search)

    def catch_up(self) -> None:
        """Log all that MLflow lacks."""
        sweeps = self._store.sweeps()
        latest = {sweep.folder: sweep for sweep in sweeps}
        for sweep in sweeps:
            self._sync(sweep, owns_folder=latest[sweep.folder] is sweep)

    def _search(self, experiment: str, scope: str) -> dict[str, _Logged]:
        """The runs in a scope, by the id of the sweep or trial that each shows."""
        found, page = {}, None
        while page is None or page.token:
            page = self._client.search_runs(
                [experiment],
                f"tags.`{_SCOPE}` = '{scope}'",
                max_results=500,
                page_token=page.token if page is not None else None,
            )
            for run in page:
                tags = run.data.tags
                version = tags.get(_VERSION) if run.info.status != "RUNNING" else None
                found[tags[_ID]] = _Logged(run.info.run_id, version, tags.get(_PARENT))
        return found

    def _sync(self, sweep: Sweep, *, owns_folder: bool) -> None:
        experiment, members = self._experiment(sweep.experiment), self._store.members(sweep)
        parents = self._logged(experiment, self._store.id)
        if sweep.id not in parents:
            # Chart legends start with the run's name, so a long one would hide the method's.
            width = max(40, len(sweep.experiment) + 2)
            name = textwrap.shorten(sweep.name, width, placeholder=" …")
            tags = {_SCOPE: self._store.id, _ID: sweep.id, "command": sweep.name[:5000]}
            run = self._client.create_run(experiment, tags=tags, run_name=name)
            parents[sweep.id] = _Logged(run.info.run_id)
        parent, trials = parents[sweep.id], digest(members)
        version = f"{trials} {digest(sweep.state, sweep.summary)}"
        if not (parent.version or "").startswith(trials):
            for start in range(0, len(members), _BATCH):
                self._log_trials(sweep, parent.run, members[start : start + _BATCH])
        is_cut_short = self._hurry.is_set() and parent.version != version
        if is_cut_short:
            version = f"incomplete {sweep.state}"
        if sweep.state != "running" and parent.version != version:
            self._log_summary(sweep, parent.run, with_report=owns_folder and not is_cut_short)
            self._client.set_tag(parent.run, _VERSION, version)
        parents[sweep.id] = _Logged(parent.run, version)

    def _log_trials(self, sweep: Sweep, parent: str, members: list[tuple[str, int]]) -> None:
        experiment, scope = self._experiment(sweep.experiment), digest(self._store.id, sweep.folder)
        children, new = self._logged(experiment, scope), {}
        for key, serial in members:
            if self._hurry.is_set():
                break
            child, version = children.get(key), str(serial)
            if child and child.version == version:
                if child.parent != parent:
                    self._client.set_tag(child.run, _PARENT, parent)
                children[key] = child._replace(parent=parent)
                continue
            tags = {_SCOPE: scope, _ID: key, _PARENT: parent}
            name, row = self._store.member(sweep, key)
            shown = runs.trial_content(
                name, row, self._store.result(key), tags | {_VERSION: version}
            )
            pictures = self._store.pictures(key) if sweep.pictures else None
            if not (child or pictures or user_uri()):
                new[key] = shown
                continue
            if child is None:
                child = _Logged(
                    self._client.create_run(experiment, None, tags, shown.name).info.run_id
                )
            for caption, picture in (unpack(pictures) if pictures else {}).items():
                self._log_image(child.run, caption, picture)
            runs.write(self._client, child.run, shown)
            children[key] = _Logged(child.run, version, parent)
        if new:
            found = self._client.get_experiment(experiment)
            ids = runs.insert(self._root / DATABASE, found, list(new.values()))
            for (key, shown), run in zip(new.items(), ids, strict=True):
                children[key] = _Logged(run, shown.tags[_VERSION], parent)

    def _log_image(self, run: str, name: str, image: Any) -> None:
        self._client.log_image(run, image, key=safe_key(name), step=0, synchronous=True)

    def _log_summary(self, sweep: Sweep, run: str, *, with_report: bool) -> None:
        summary, status = json.loads(sweep.summary), _STATUS[sweep.state]
        shown, current = self._client.get_run(run).data.tags.get(_REPORT), digest(sweep.summary)
        if not (summary and with_report and shown != current):
            self._client.set_terminated(run, status)
            return
        paths = [self._root / sweep.folder / name for name in summary["files"]]
        images = []
        for path in filter(Path.is_file, paths):
            self._client.log_artifact(run, str(path))
            if path.suffix == ".png":
                images.append(path.stem)
                with Image.open(path) as image:
                    self._log_image(run, path.stem, image)
        images.sort(key=lambda name: not name.startswith("montage"))
        made = views.saved_views(map(safe_key, summary["curves"]), images, summary["columns"])
        for tag, view in made.items():
            self._client.set_experiment_tag(self._experiment(sweep.experiment), tag, view)
        curves = summary["curves"].items()
        metrics = [(key, value, step) for key, curve in curves for step, value in curve]
        tags = summary["tags"] | {_REPORT: current}
        runs.write(self._client, run, runs.content(sweep.name, status, metrics, {}, tags))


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
