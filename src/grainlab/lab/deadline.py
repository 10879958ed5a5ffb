"""The time limit of a trial.

`faulthandler` ends the worker from a thread of its own that needs no GIL, so it stops compiled
loops too. It first writes where the trial was to a file, which the driver then reads.
"""

import contextlib
import faulthandler
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Deadline(NamedTuple):
    """How many seconds a stage may take, and the file for the traceback of one that does not."""

    seconds: float
    log: Path

    @contextlib.contextmanager
    def enforced(self, stage: str) -> Iterator[None]:
        """End this process if the body takes too long."""
        with self.log.open("w") as file:
            print(stage, file=file, flush=True)
            faulthandler.dump_traceback_later(self.seconds, exit=True, file=file)
            try:
                yield
            finally:
                faulthandler.cancel_dump_traceback_later()

    def missed(self) -> tuple[str, str]:
        """The stage that took too long and its traceback, or two empty strings."""
        written = self.log.read_text(errors="replace") if self.log.exists() else ""
        stage, _, trace = written.partition("\n")
        return stage * bool(trace), trace
