"""Computing the trials of a plan that the store lacks."""

import itertools
import json
import logging
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import NamedTuple

from grainlab.checks import InputError
from grainlab.lab.executors import Pool
from grainlab.lab.plan import Plan
from grainlab.lab.store import Store
from grainlab.lab.worker import Job, Result

logger = logging.getLogger(__name__)

# A job is stored when it ends, so this bounds what an interruption loses on each worker.
_JOB_SIZE = 32


class Remaining(NamedTuple):
    """The work that a plan still needs."""

    trials: int
    trainings: int


@dataclass
class Runner:
    """Runs the plans of one command. `pool` starts the workers when they are first needed."""

    store: Store
    command: str
    pool: Callable[[], Pool]
    fresh: bool = False
    _causes: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._earlier = self.store.last_serial()

    def is_done(self, key: str) -> bool:
        """Whether a trial has a result that this command accepts. It tries each only once."""
        serial, status = self.store.state(key)
        return serial > self._earlier or (status == "ok" and not self.fresh)

    def _missing(self, plan: Plan, redo: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
        for training, trials in plan.jobs():
            missing = (trial for trial in trials if trial[0] in redo or not self.is_done(trial[0]))
            while configs := dict(itertools.islice(missing, _JOB_SIZE)):
                yield training, configs

    def remaining(self, plan: Plan, redo: Collection[str] = ()) -> Remaining:
        """Count what `compute` would do."""
        trials = trainings = 0
        for _, jobs in itertools.groupby(self._missing(plan, redo), lambda job: job[0]):
            trials += sum(len(configs) for _, configs in jobs)
            trainings += plan.task.train is not None
        return Remaining(trials, trainings)

    def compute(
        self,
        plan: Plan,
        *,
        pictured: Collection[str] = (),
        redo: Collection[str] = (),
        advance: Callable[[int], object] = lambda count: None,
    ) -> None:
        """Compute and store the missing trials and those in `redo`. `pictured` keep pictures."""
        jobs = (self._job(plan, *missing, pictured) for missing in self._missing(plan, redo))
        running: dict[Future[list[Result]], list[str]] = {}
        job = next(jobs, None)
        while job or running:
            # One job waits behind each running one, so no worker idles while the driver writes.
            pool = self.pool()
            for _ in range(2 * pool.width() - len(running)):
                if job:
                    running[pool.submit(job)] = list(job.configs)
                    job = next(jobs, None)
            done, _ = wait(running, timeout=5, return_when=FIRST_COMPLETED)
            results = [r for future in done for r in _results(future, running.pop(future))]
            self.store.save(results)
            advance(len(results))
            for result in results:
                if result.error and result.error not in self._causes and len(self._causes) < 10:
                    self._causes.add(result.error)
                    logger.warning("a trial failed: %s", result.error)

    def _job(
        self, plan: Plan, training: str, texts: dict[str, str], pictured: Collection[str]
    ) -> Job:
        configs = {key: json.loads(text) for key, text in texts.items()}
        first, planner = next(iter(configs.values())), plan.planner
        inputs = {key: planner.images.load(key, first[key]) for key in plan.task.images}
        wanted = frozenset(key for key in configs if key in pictured)
        return Job(self.command, training, configs, wanted, inputs, dict(planner.code.sources))


def _results(future: Future[list[Result]], keys: list[str]) -> list[Result]:
    try:
        return future.result()
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(f"the job was lost: {type(error).__name__}: {error}".split())[:500]
        return [Result(key, "failed", {}, cause) for key in keys]
