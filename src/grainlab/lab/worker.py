"""What runs inside a worker process: a job's trials, each ending in a result."""

import gc
import math
import os
import random
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from grainlab.compiling import announce_compiling
from grainlab.lab.config import Config
from grainlab.lab.importer import SourceImporter
from grainlab.lab.pictures import pack
from grainlab.lab.sources import Source
from grainlab.lab.targets import cause_of, locate
from grainlab.lab.tasks import Inputs, Task
from grainlab.stopwatch import Stopwatch, exempt_loading

_WORTH_DIVIDING_S = 5


class Job(NamedTuple):
    """Trials that share all but their last stage, with all that a worker needs to run them.

    A `divisible` job may stop early if its trials are slow, so that idle workers share the rest.
    """

    command: str
    training: str
    configs: dict[str, Config]
    pictured: frozenset[str]
    inputs: Inputs
    sources: dict[str, Source]
    divisible: bool = False


class Result(NamedTuple):
    """A trial's outcome. `status` is ``ok`` or ``failed``; `error` is the cause in one line."""

    key: str
    status: str
    metrics: dict[str, float]
    error: str = ""
    trace: str = ""
    pictures: bytes | None = None


_importer = SourceImporter()
_last_trained: dict[str, Any] = {}
_in_hand: list[Iterator[Result]] = []


def start(parent: int) -> None:
    """Set up a worker process, which ends with its parent and leaves Ctrl-C to it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.3)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    announce_compiling()
    exempt_loading()
    # Importing a method's libraries would set off several full collections that free nothing.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    sys.meta_path.insert(0, _importer)
    # What a method prints must not mix with the results on standard output.
    os.dup2(2, 1)


def next_result(job: Job | None) -> Result | None:
    """Start a job, or go on with the one in hand. None says that it has stopped early."""
    if job:
        _in_hand[:] = [_run(job)]
    # loky replaces a process whose memory has grown, and the new one has nothing in hand.
    return next(_in_hand[0], None) if _in_hand else None


def _run(job: Job) -> Iterator[Result]:
    """An exception fails the trials that it touches and no others."""
    _importer.sources |= job.sources
    first, clock = next(iter(job.configs.values())), Stopwatch()
    try:
        task: Task = locate(first["_task_"])
        with clock("shared"):
            if job.training not in _last_trained:
                _last_trained.clear()
                _seed_globals(first, 0)
                _last_trained[job.training] = task.train(first, job.inputs) if task.train else None
            _seed_globals(first, 1)
            prepared = task.prepare(first, job.inputs, _last_trained[job.training])
    except (Exception, SystemExit) as error:
        yield from (_failure(key, error) for key in job.configs)
        return
    for done, key in enumerate(job.configs, 1):
        with clock("own"):
            result = _evaluate(task, job, prepared, key)
        yield result
        # Each part of a divided job repeats the shared stages, so the rest must dwarf them.
        left = len(job.configs) - done
        expected = clock.seconds["own"] / done * left
        if (
            job.divisible
            and left > 1
            and expected > max(_WORTH_DIVIDING_S, 10 * clock.seconds["shared"])
        ):
            return


def _evaluate(task: Task, job: Job, prepared: Any, key: str) -> Result:
    try:
        _seed_globals(job.configs[key], 2)
        outcome = task.evaluate(job.configs[key], prepared)
        metrics = {name: float(value) for name, value in outcome.metrics.items()}
        if math.isnan(metrics[task.metrics[0]]):
            raise ValueError(f"{task.metrics[0]} is NaN; does the method's result hold a NaN?")
        metrics["total_s"] = sum(value for name, value in metrics.items() if name.endswith("_s"))
        pictures = pack(outcome.pictures) if key in job.pictured else None
    except (Exception, SystemExit) as error:
        return _failure(key, error)
    return Result(key, "ok", metrics, pictures=pictures)


def _seed_globals(config: Config, stage: int) -> None:
    """Make even a method that draws from the global generators independent of the job order."""
    np.random.seed([config["seed"] % 2**32, stage])  # noqa: NPY002
    random.seed(f"{config['seed']} {stage}")


def _failure(key: str, error: BaseException) -> Result:
    return Result(key, "failed", {}, cause_of(error), "".join(traceback.format_exception(error)))
