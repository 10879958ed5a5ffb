"""Computing the trials of a plan that the store lacks."""

import contextlib
import itertools
import json
import logging
import queue
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grainlab.checks import InputError
from grainlab.lab.executors import Emit, Pool
from grainlab.lab.plan import Plan
from grainlab.lab.store import Store
from grainlab.lab.targets import cause_of
from grainlab.lab.worker import Job, Result

logger = logging.getLogger(__name__)

# A job holds its trials' configs, so this bounds the memory of the jobs in flight.
_JOB_SIZE = 256

_Work = tuple[str, dict[str, str]]
"""The key of a training, and the configs of trials that share it, as JSON by key."""


class Remaining(NamedTuple):
    """The work that a plan still needs."""

    trials: int
    trainings: int


@dataclass
class Runner:
    """Runs the plans of one command. `pool` starts the workers when they are first needed."""

    store: Store
    command: str
    pool: Callable[[Emit], Pool]
    fresh: bool = False
    _causes: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._earlier = self.store.last_serial()
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def is_done(self, key: str) -> bool:
        """Whether a trial has a result that this command accepts. It tries each only once."""
        serial, status = self.store.state(key)
        return serial > self._earlier or (status == "ok" and not self.fresh)

    def _missing(self, plan: Plan, redo: Collection[str]) -> Iterator[_Work]:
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
        jobs, waiting = self._missing(plan, redo), deque[_Work]()
        running: dict[Future[list[Result]], _Work] = {}
        unsaved: set[str] = set()
        while True:
            waiting.extend(itertools.islice(jobs, 0 if waiting else 1))
            if not (waiting or running):
                return
            pool = self.pool(self._inbox.put)
            width = pool.width()
            # One job waits behind each running one, so no worker idles while the driver writes.
            waiting.extend(itertools.islice(jobs, max(2 * width - len(waiting), 0)))
            while waiting and len(running) < 2 * width:
                divisible = len(waiting) + len(running) < width
                work = waiting.popleft()
                future = pool.submit(self._job(plan, *work, pictured)._replace(divisible=divisible))
                running[future] = work
                unsaved.update(work[1])
                future.add_done_callback(self._inbox.put)

            arrived: dict[str, Result] = {}
            for message in self._messages():
                if isinstance(message, Result):
                    arrived[message.key] = message
                    continue
                training, configs = running.pop(message)
                arrived = {r.key: r for r in _results(message, list(configs))} | arrived
                left = [
                    item
                    for item in configs.items()
                    if item[0] in unsaved and item[0] not in arrived
                ]
                parts = max(width - len(running) - len(waiting), 1)
                waiting.extendleft(
                    (training, dict(left[n::parts])) for n in range(parts) if left[n:]
                )
            results = [result for key, result in arrived.items() if key in unsaved]
            unsaved -= arrived.keys()
            self._save(results)
            advance(len(results))

    def _messages(self) -> Iterator[Result | Future[list[Result]]]:
        """Wait for a result or the end of a job, and give all that have come."""
        # The timeout lets the caller notice workers that have joined a cluster.
        with contextlib.suppress(queue.Empty):
            yield self._inbox.get(timeout=5)
            while True:
                yield self._inbox.get_nowait()

    def _save(self, results: list[Result]) -> None:
        self.store.save(results)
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
        return [Result(key, "failed", {}, f"the job was lost: {cause_of(error)}") for key in keys]
