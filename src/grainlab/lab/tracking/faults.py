"""Going on when MLflow refuses one item."""

import contextlib
import logging
from collections.abc import Callable, Iterator

from grainlab.lab.tracking.client import describe

logger = logging.getLogger(__name__)

_MOST_WARNINGS = 3


class Faults:
    """Counts the items that were passed over. `probe` raises if MLflow as a whole is down."""

    def __init__(self, probe: Callable[[], object]) -> None:
        self.count = 0
        self._probe = probe
        self._causes: set[str] = set()

    @contextlib.contextmanager
    def passing_over(self, item: str) -> Iterator[None]:
        """Log a fault in the body, unless it would hit every other item too."""
        try:
            yield
        except Exception as error:
            self._probe()
            self.count += 1
            cause = describe(error)
            if cause not in self._causes and len(self._causes) < _MOST_WARNINGS:
                self._causes.add(cause)
                logger.warning("MLflow lacks %s: %s", item, cause)
