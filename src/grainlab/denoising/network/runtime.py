"""Running the network tile by tile, so that its layers take the same memory for any image."""

import functools
import itertools
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from grainlab.checks import InputError
from grainlab.denoising.network.evidence import PLANES, Opinion, gather
from grainlab.stopwatch import loading
from grainlab.windows.statistics import window_min

WEIGHTS = Path(__file__).with_name("weights.onnx")

STRIDE = 8  # Of the coarsest level. Tiles start on its grid, so that they agree where they meet.
_TILE = 640
_MARGIN = 32
_WIDEST_HOLE = 13
_ADVICE = "give the weights.onnx that `grainlab train` writes"


def _threads() -> int:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdigit() else joblib.cpu_count(only_physical_cores=True)


@functools.lru_cache(maxsize=2)
@loading()
def _session(weights: Path, modified: int, threads: int) -> Any:
    """A session. `modified` only keeps a retrained file from being served from the cache."""
    # ONNX Runtime reports its use over the network unless this is set before the import.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Planning memory pays only when one shape is run many times, and it raises the peak.
    options.enable_mem_pattern = False
    try:
        session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower base class.
        raise InputError(f"{weights} is not an ONNX network; {_ADVICE}") from error
    return session


def open_network(path: Path, port: str) -> Any:
    """The session for a file of weights, whose input must be called `port`."""
    if not path.is_file():
        raise InputError(f"weights must be a file written by `grainlab train`, got {str(path)!r}")
    session = _session(path, path.stat().st_mtime_ns, _threads())
    if [each.name for each in session.get_inputs()] != [port]:
        raise InputError(f"{path} is another kind of network; {_ADVICE}")
    return session


def _spans(length: int, tile: int, margin: int) -> Iterator[tuple[slice, slice, slice]]:
    """Along one axis: what each tile reads, what it writes, and where that lies within it."""
    count = math.ceil(max(length - 2 * margin, 1) / tile)
    step = math.ceil(length / count / STRIDE) * STRIDE
    for start in range(0, length, step):
        first, stop = max(start - margin, 0), min(start + step, length)
        yield slice(first, stop + margin), slice(start, stop), slice(start - first, stop - first)


def run_in_tiles(
    session: Any, planes: np.ndarray, out: np.ndarray, *, tile: int, margin: int
) -> None:
    """Run a network on (planes, rows, columns), and write the planes of its outputs to `out`."""
    (port,) = session.get_inputs()
    for down, across in itertools.product(*(_spans(n, tile, margin) for n in planes.shape[1:])):
        read, write, within = zip(down, across, strict=True)
        part = planes[:, *read].astype(np.float32, copy=False)
        padded = np.pad(part, [(0, 0), *((0, -n % STRIDE) for n in part.shape[1:])], "reflect")
        outputs = np.concatenate(session.run(None, {port.name: padded[None]}), axis=1)[0]
        out[:, *write] = outputs[:, *within]


def predict(
    image: np.ndarray,
    holes: np.ndarray | None = None,
    *,
    weights: str | Path | None = None,
    opinion: Opinion | None = None,
    tile: int = _TILE,
) -> tuple[np.ndarray, np.ndarray]:
    """The probability that each value is corrupt, and an estimate of the clean value.

    Parameters
    ----------
    image
        (rows, columns) or (rows, columns, channels) in [0, 1]. Three channels are read
        together as colour; any other number are read one by one.
    holes
        True where a value is known to be corrupt. Those values are never read.
    weights
        A file written by ``grainlab train``. The default is the packaged network.
    opinion
        What `fast` makes of the image and its holes, if that is at hand.
    tile
        The longest side that is run at once, without its margins.

    Returns
    -------
    probability, estimate
        float32 arrays in [0, 1], shaped like `image`.
    """
    session = open_network(Path(weights or WEIGHTS), "evidence")
    planes = np.atleast_3d(image)
    known_bad = np.zeros(planes.shape, bool) if holes is None else np.atleast_3d(holes)
    result = np.empty((2, *planes.shape), np.float32)
    for c, evidence in enumerate(gather(planes, known_bad, opinion)):
        run_in_tiles(session, evidence, result[..., c], tile=tile, margin=_MARGIN)
        if known_bad[..., c].any():
            # It never trained on wide holes, and drifts deep inside one.
            deep = window_min(known_bad[..., c], _WIDEST_HOLE) > 0
            result[1, ..., c][deep] = evidence[PLANES.index("guess")][deep]
    probability, estimate = result.clip(0, 1, out=result).reshape(2, *image.shape)
    return probability, estimate
