"""Wall time of named stages, with compilation off the clock."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class Stopwatch:
    """Adds up seconds by stage in `seconds`. A stage inside another counts only for itself.

    Examples
    --------
    >>> clock = Stopwatch()
    >>> with clock("fit_s"), clock("features_s"):
    ...     pass
    >>> sorted(clock.seconds)
    ['features_s', 'fit_s']
    """

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        """Time the body as part of `stage`."""
        # Numba holds this lock both to compile a kernel and to load one from its cache.
        compiling = event.TimingListener()
        counted, start = sum(self.seconds.values()), time.perf_counter()
        with event.install_listener("numba:compiler_lock", compiling):
            yield
        elapsed = time.perf_counter() - start - (compiling.duration if compiling.done else 0)
        inner = sum(self.seconds.values()) - counted
        self.seconds[stage] += max(elapsed - inner, 0)
