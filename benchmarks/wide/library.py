"""One method and its peers, timed as function calls in a process of their own."""

import contextlib
import ctypes
import re
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import isolated

from grainlab.windows import window_mean
from wide.jobs import SIDES, job, scene
from wide.peers import PEERS
from wide.peers.peer import cv2

CAP_S, PEER_CAP_S = 5.0, 1.0
REPEAT_S, SLOW_S = 0.05, 0.1
_WARM_UP_SIDE = 24


def measure(group: str, name: str, side: int, smaller: dict, stretch: float = 1) -> dict:
    """A row. `smaller` is that of the size before, and `stretch` multiplies the time caps."""
    # The child inherits images, imports and Numba's start-up, which cost more than most rows.
    for image in ("four_levels",) if group == "segmenter" else ("retina", "china"):
        scene(image, side)
    window_mean(np.zeros((1, 1)), 1)
    with contextlib.suppress(Exception):  # The child meets the same fault, and records it.
        job(group, name, _WARM_UP_SIDE)
        cv2.setNumThreads(1)
    return isolated(partial(_measure, group, name, side, smaller, stretch), "fork")


def _measure(group: str, name: str, side: int, smaller: dict, stretch: float) -> dict:
    warnings.simplefilter("ignore")
    tiny, whole = (job(group, name, length) for length in (_WARM_UP_SIDE, side))

    def timed(function: Callable, before: dict, cap: float, growth: int = 1) -> dict:
        if side > SIDES[group][0]:
            # Without an estimate, a slow peer could run for days.
            if "s" not in before:
                return {"error": "it has no time at the size before"}
            pixels = (side / before["side"]) ** 2
            if (expected := before["s"] * pixels**growth) > cap * stretch:
                origin = before.get("scaled_from", before["side"])
                return {"side": side, "s": expected, "scaled_from": origin}
        function(*tiny.arguments)
        return {"side": side} | _time_and_memory(partial(function, *whole.arguments))

    row = timed(whole.ours, smaller, CAP_S) | {"peers": {}}
    for peer in PEERS[group].get(name, ()):
        before = smaller.get("peers", {}).get(peer.name, {})
        try:
            found = timed(peer.run, before, PEER_CAP_S, peer.growth)
        except Exception as error:
            found = {"error": f"{type(error).__name__}: {error}"}
        row["peers"][peer.name] = found | {"kind": peer.kind, "times": peer.times}
    return row


def _time_and_memory(function: Callable[[], object]) -> dict:
    """The least time of a few calls, and what the first adds to memory."""
    # Freed memory that the process still holds would hide part of the peak.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Linux's way to restart the peak.
    before = _peak_mb()
    first = timeit.timeit(function, number=1)
    added = _peak_mb() - before
    repeats = 0 if first > SLOW_S else min(max(int(REPEAT_S / first), 2), 200)
    return {"s": min([first, *timeit.repeat(function, number=1, repeat=repeats)]), "mb": added}


def _peak_mb() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
