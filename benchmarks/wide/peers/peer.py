"""The description of a peer."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import lazy_loader
import numpy as np

# The tests run without OpenCV, so only its use may fail.
cv2 = lazy_loader.load("cv2")


class Peer(NamedTuple):
    """Another way to do a method's job.

    Parameters
    ----------
    name
        It starts with "OpenCV" if it needs that.
    run
        Takes the job's arguments, and returns what our method does.
    kind
        "same" gives our result, "own" is also the code that we call, and "other" does the job by
        another algorithm.
    growth
        Its time grows as this power of the number of pixels.
    times
        The whole job takes this many times as long as `run`; the name says why.
    """

    name: str
    run: Callable[..., np.ndarray]
    kind: Literal["same", "own", "other"] = "same"
    growth: int = 1
    times: int = 1
