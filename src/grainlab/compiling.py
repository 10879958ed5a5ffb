"""Telling the user why a first run is slow."""

import logging

from numba.core import event

logger = logging.getLogger(__name__)


class _Notice(event.Listener):
    given = False

    def on_start(self, event: event.Event) -> None:
        if not _Notice.given:
            _Notice.given = True
            logger.warning("Compiling kernels. They are cached, so later runs start sooner.")

    def on_end(self, event: event.Event) -> None:
        pass


def announce_compiling() -> None:
    """Log one line when Numba first compiles a kernel that its cache lacks."""
    event.register("numba:compile", _Notice())
