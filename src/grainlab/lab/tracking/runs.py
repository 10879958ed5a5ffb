"""What runs show, and reading and writing them through MLflow's client."""

import functools
import math
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from PIL import Image

from grainlab.checks import InputError
from grainlab.lab.tracking.client import every_page, image_key, safe_key, user_uri
from grainlab.lab.tracking.database import ARTIFACTS
from grainlab.report.text import plain

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

PARENT = "mlflow.parentRunId"
SCOPE, ID, VERSION = (f"grainlab.{tag}" for tag in ("scope", "id", "version"))
"""Tags for where a run belongs, what it shows, and which state of that it shows in full."""

_key = functools.lru_cache(1024)(safe_key)
# MLflow's thumbnail of a much thinner picture would have no rows.
_THINNEST = 1 / 100


def member_tag(sweep: str) -> str:
    """The tag of a sweep's runs. Its value is ``trial`` or ``overview``."""
    return f"grainlab.sweep.{sweep[:8]}"


@dataclass
class Logged:
    """A run in MLflow, with those of its tags that say what it shows."""

    id: str
    experiment: str
    artifacts: str
    start: int
    tags: dict[str, str]
    is_deleted: bool = False

    @classmethod
    def of(cls, run: "Run") -> "Logged":
        """A run that is still open was cut short, so it shows no version."""
        info, tags = run.info, run.data.tags
        ours = {k: v for k, v in tags.items() if k.startswith("grainlab.") or k == PARENT}
        if info.status == "RUNNING":
            ours.pop(VERSION, None)
        deleted = info.lifecycle_stage != "active"
        return cls(
            info.run_id, info.experiment_id, info.artifact_uri, info.start_time, ours, deleted
        )


class Content(NamedTuple):
    """What a run shows. `curves` are metrics with a value for each of several steps."""

    status: str
    metrics: Mapping[str, float]
    params: Mapping[str, Any]
    tags: Mapping[str, Any]
    curves: Mapping[str, Iterable[tuple[int, float]]] = {}


class Runs:
    """The runs of one results folder."""

    def __init__(self, client: "MlflowClient", root: Path) -> None:
        self.client = client
        self._own_artifacts = (root.resolve() / ARTIFACTS).as_uri() + "/"

    def search(self, experiments: list[str], scope: str) -> Iterator[Logged]:
        """The runs in a scope, deleted ones too. One that has lost its tag is the user's now."""
        from mlflow.entities import ViewType

        query = {"filter_string": f"tags.`{SCOPE}` = '{scope}'", "run_view_type": ViewType.ALL}
        if experiments:
            found = every_page(self.client.search_runs, experiment_ids=experiments, **query)
            yield from (Logged.of(run) for run in found if ID in run.data.tags)

    def create(
        self, experiment: str, name: str, tags: dict[str, str], start: int | None = None
    ) -> Logged:
        """Open a run."""
        return Logged.of(self.client.create_run(experiment, start, tags, name[:240]))

    def tag(self, run: Logged, tags: dict[str, str]) -> None:
        """Add or change tags."""
        from mlflow.entities import RunTag

        self.client.log_batch(run.id, tags=[RunTag(*pair) for pair in tags.items()])
        run.tags |= tags

    def write(self, run: Logged, shown: Content, *, is_new: bool = False) -> None:
        """Fill in a run and end it."""
        from mlflow.entities import Metric, Param, RunTag

        # MLflow would store an infinite PSNR as 1.8e308, which flattens every chart.
        others = {key: value for key, value in shown.metrics.items() if not math.isfinite(value)}
        curves = {k: [(0, v)] for k, v in shown.metrics.items() if k not in others}
        curves |= {key: list(points) for key, points in shown.curves.items()}
        # A long tag keeps its end, as suits a traceback.
        tags = {_key(k): str(v)[-5000:] for k, v in {**others, **shown.tags}.items()}
        params = {_key(key): plain(value)[:6000] for key, value in shown.params.items()}
        if not is_new:
            before = self.client.get_run(run.id).data
            # A parameter cannot change, and a renamed image would change one.
            params = {key: value for key, value in params.items() if key not in before.params}
            for key in (key for key in shown.curves if _key(key) in before.metrics):
                # A point that is logged again is drawn twice.
                logged = self._curve(run, key)
                curves[key] = [(step, v) for step, v in curves[key] if logged.get(step) != v]
            for stale in before.tags.keys() & {"error", "traceback"} - tags.keys():
                self.client.delete_tag(run.id, stale)
        now = int(time.time() * 1000)
        self.client.log_batch(
            run.id,
            [Metric(_key(k), v, now, step) for k, points in curves.items() for step, v in points],
            [Param(*pair) for pair in params.items()],
            [RunTag(*pair) for pair in tags.items()],
        )
        # The UI's Duration is then the trial's own, not that of logging it.
        seconds = shown.metrics.get("total_s")
        end = None if seconds is None else run.start + round(1000 * seconds)
        self.client.set_terminated(run.id, shown.status, end)
        run.tags |= {key: value for key, value in tags.items() if key.startswith("grainlab.")}

    def _curve(self, run: Logged, key: str) -> dict[int, float]:
        """The latest value at each step of a metric."""
        history = self.client.get_metric_history(run.id, _key(key))
        return {point.step: point.value for point in sorted(history, key=lambda p: p.timestamp)}

    def check_artifacts(self, run: Logged) -> None:
        """Refuse to write where a received database points, if that is outside its folder."""
        below = run.artifacts.removeprefix(self._own_artifacts)
        if not user_uri() and (below == run.artifacts or ".." in unquote(below)):
            raise InputError(f"a run keeps its files outside the results folder, in {below}")

    def log_image(self, run: Logged, name: str, image: Image.Image) -> None:
        """Add a picture that charts can show."""
        self.check_artifacts(run)
        size = [max(side, math.ceil(_THINNEST * max(image.size))) for side in image.size]
        image = image.resize((size[0], size[1]), Image.Resampling.NEAREST)
        self.client.log_image(run.id, image, key=image_key(name), step=0, synchronous=True)
