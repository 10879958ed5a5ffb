"""Wall time of named stages, with compiling and loading off the clock."""

import importlib
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import entrypoints, event

_LOADING = "grainlab:loading"
# Numba holds this lock both to compile a kernel and to load one from its cache.
_COMPILING = "numba:compiler_lock"


@contextmanager
def loading() -> Iterator[None]:
    """Keep a block, or a function that this decorates, off every running clock."""
    with event.trigger_event(_LOADING):
        yield


@contextmanager
def listening(listener: event.Listener) -> Iterator[None]:
    """Tell a listener when compiling or loading starts and ends in the body. They may nest."""
    with event.install_listener(_COMPILING, listener), event.install_listener(_LOADING, listener):
        yield


def exempt_loading() -> None:
    """Keep what this process loads on first use off the clock, imports above all."""
    # Numba looks for its plug-ins at the first call of a kernel, before it takes its lock.
    entrypoints.init_all()
    # Statements and `import_module` both pass through here, and Python has no public hook
    # for the end of an import.
    machinery: Any = importlib._bootstrap
    machinery._find_and_load = loading()(machinery._find_and_load)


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
        paused = event.TimingListener()
        counted, start = sum(self.seconds.values()), time.perf_counter()
        with listening(paused):
            yield
        elapsed = time.perf_counter() - start - (paused.duration if paused.done else 0)
        inner = sum(self.seconds.values()) - counted
        self.seconds[stage] += max(elapsed - inner, 0)
