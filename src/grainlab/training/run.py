"""A training run's folder, and its record in MLflow."""

import contextlib
import csv
import dataclasses
import json
import logging
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from filelock import Timeout
from PIL import Image

from grainlab.checks import InputError
from grainlab.images.files import atomic, image_files, read_pages
from grainlab.images.grey import to_grey
from grainlab.images.ranges import nominal_range
from grainlab.lab.session import folder_lock
from grainlab.lab.sources import digest, file_digest
from grainlab.lab.tracking.client import connect, experiment_id
from grainlab.training.export import export
from grainlab.training.loop import Trainer
from grainlab.training.photographs import bundled_photographs
from grainlab.training.recipe import Recipe

logger = logging.getLogger(__name__)

History = list[dict[str, float]]

_MAY_CHANGE = {"steps", "device"}
_KEPT_PIXELS = 5 * 10**8  # Of all photographs together: 2 GB in memory.


def read_photographs(files: list[Path]) -> list[Image.Image]:
    """The first page of each file as 8-bit RGB, cut to its middle if memory needs that."""
    side = max(int((_KEPT_PIXELS / len(files)) ** 0.5), 256)
    photographs = []
    for path in files:
        page = next(read_pages(path))
        colours = page.colours if page.space == "rgb" else to_grey(page)[..., None]
        top, left = (max(length - side, 0) // 2 for length in colours.shape[:2])
        black, white = nominal_range(colours)
        unit = (colours[top : top + side, left : left + side] - np.float32(black)) / (white - black)
        if not np.isfinite(unit).all():
            raise InputError(f"{path}: has NaN or infinite pixels; train on clean images")
        levels = np.broadcast_to(np.rint(unit * 255).astype(np.uint8), (*unit.shape[:2], 3))
        photographs.append(Image.fromarray(levels))
    return photographs


def _resumed_id(record: Path, settings: dict[str, Any]) -> str:
    """The identity of the run on record, which must have the same settings."""
    saved = json.loads(record.read_text())
    for key in sorted(settings.keys() - _MAY_CHANGE):
        if saved.get(key) != settings[key]:
            raise InputError(
                f"{record.parent} holds a run with {key}={saved.get(key)}, not {settings[key]}; "
                "choose another --name, or delete that folder"
            )
    return saved["id"]


def _log(root: Path, folder: Path, settings: dict[str, Any], history: History, status: str) -> None:
    """Bring the run in MLflow up to the history. A fault there costs no training."""
    try:
        client = connect(root)
        from mlflow.entities import Metric, Param

        experiment, key = experiment_id(client, root, "training"), settings["id"]
        found = client.search_runs([experiment], f"params.id = '{key}'")
        run = found[0] if found else client.create_run(experiment, run_name=folder.name)
        logged, now, run_id = (
            run.data.metrics.get("step", 0),
            int(time.time() * 1000),
            run.info.run_id,
        )
        rows = [row for row in history if row["step"] > logged]
        client.log_batch(
            run_id,
            [Metric(k, value, now, int(row["step"])) for row in rows for k, value in row.items()],
            [Param(k, str(value)) for k, value in settings.items() if k not in _MAY_CHANGE],
        )
        if status == "FINISHED":
            client.log_artifact(run_id, str(folder / "weights.onnx"))
        if status == "RUNNING":
            client.update_run(run_id, status)
        else:
            client.set_terminated(run_id, status)
    except Exception as error:
        logger.warning("MLflow is behind: %s", " ".join(str(error).split())[:200])


def _publish(trainer: Trainer, folder: Path) -> None:
    with atomic(folder / "weights.onnx") as draft:
        export(trainer.network, draft)
    with atomic(folder / "history.csv") as draft, draft.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(trainer.history[0]))
        writer.writeheader()
        writer.writerows(trainer.history)


@contextlib.contextmanager
def _holding(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with folder_lock(folder).acquire(blocking=False):
            yield
    except Timeout:
        raise InputError(
            f"another command is training in {folder}; choose another --name"
        ) from None


def train(
    recipe: Recipe,
    *,
    root: Path,
    name: str,
    images: Path | None = None,
    progress: Callable[[int], object] = lambda step: None,
) -> tuple[Path, History]:
    """Start or resume the run in ``root/networks/name``; return its weights and its history.

    `images` is a folder of clean images to use in place of the bundled photographs, and
    `progress` is told the number of steps done after each one.
    """
    folder = root / "networks" / name
    files = image_files(images) if images else []
    if images and not files:
        raise InputError(f"--images must be a folder with image files, got {str(images)!r}")
    photographs = read_photographs(files) if files else bundled_photographs()
    settings = dataclasses.asdict(recipe)
    settings["images"] = digest([file_digest(file) for file in files]) if files else "bundled"
    record, checkpoint = folder / "settings.json", folder / "checkpoint.pt"
    with _holding(folder):
        settings["id"] = _resumed_id(record, settings) if checkpoint.exists() else uuid.uuid4().hex
        trainer = Trainer(recipe, checkpoint)
        if trainer.step > recipe.steps:
            raise InputError(f"{folder} is at step {trainer.step}, past steps={recipe.steps}")
        with atomic(record) as draft:
            draft.write_text(json.dumps(settings, indent=1))
        status = "FAILED"
        try:
            for _ in trainer.rounds(photographs, progress):
                _publish(trainer, folder)
                _log(root, folder, settings, trainer.history, "RUNNING")
            _publish(trainer, folder)
            status = "FINISHED"
        except KeyboardInterrupt:
            status = "KILLED"
            logger.info("Stopped. The same command resumes from step %d.", trainer.step)
            raise
        finally:
            _log(root, folder, settings, trainer.history, status)
    return folder / "weights.onnx", trainer.history
