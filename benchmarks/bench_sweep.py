"""What the runner and the command line cost by themselves."""

import functools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Comparison, seconds
from PIL import Image
from wide.jobs import levels, scene

OURS, USUAL = (100, 2100), (5, 65)
_ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"}
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": _ENVIRONMENT}
_GRAINLAB = (sys.executable, "-m", "grainlab")
_EMPTY = ("run", "classifier=all", "filter=min", "train=tiny.png", "test=tiny.png", "--jobs", "1")


def _wall(folder: str, *command: object, repeats: int = 1) -> float:
    run = functools.partial(subprocess.run, list(map(str, command)), cwd=folder, **_QUIET)
    return seconds(lambda: run(check=True), repeats=repeats, warm_up=repeats > 1)


def _marginal(folder: str, counts: tuple[int, int], *command: object) -> float:
    """Seconds for each further trial, which leaves out start-up and the first run's set-up."""
    _, few, many = (_wall(folder, *command, f"++seed=range({n})") for n in (1, *counts))
    return (many - few) / (counts[1] - counts[0])


def usual_trial_s(folder: str) -> float:
    script = Path(__file__).with_name("usual_sweep.py")
    return _marginal(folder, USUAL, sys.executable, script, "--multirun")


def _first_result_s(folder: str) -> float:
    """Seconds until a trial of a large grid runs, as told by a filter that leaves a file."""
    Path(folder, "conf/filter").mkdir(parents=True)
    Path(folder, "conf/filter/mark.yaml").write_text("{_target_: mark.mark, _partial_: true}")
    Path(folder, "mark.py").write_text("def mark(image, mask):\n open('ran', 'w')\n return image")
    grid = ("filter=mark", "seed=range(100)", "noise.density=range(0,1,0.01)", "--out", "large")
    start = time.perf_counter()
    with subprocess.Popen([*_GRAINLAB, "run", *grid], cwd=folder, **_QUIET) as process:
        while not Path(folder, "ran").exists() and process.poll() is None:
            time.sleep(0.02)
        elapsed = time.perf_counter() - start
        process.kill()
    if not Path(folder, "ran").exists():
        raise RuntimeError("the large grid ran no trial")
    return elapsed


def comparisons() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(np.full((8, 8), 128, np.uint8)).save(Path(folder, "tiny.png"))
        Image.fromarray(levels(scene("retina", 512)[1])).save(Path(folder, "noisy.png"))
        yield Comparison(
            "One trial of an otherwise empty sweep, MLflow and the report included",
            _marginal(folder, OURS, *_GRAINLAB, *_EMPTY, "--fresh"),
            "`hydra --multirun` with MLflow's fluent calls",
            usual_trial_s(folder),
            3,
            f"from sweeps of {OURS[0]} and {OURS[1]:,} trials; peer {USUAL[0]} and {USUAL[1]}",
        )
        yield Comparison("A 10,000-trial grid starts work", _first_result_s(folder), "limit", 10, 1)
        yield Comparison(
            "`grainlab --help`",
            _wall(folder, *_GRAINLAB, "--help", repeats=9),
            "`python -c 'import numpy'`",
            _wall(folder, sys.executable, "-c", "import numpy", repeats=9),
            0.5,
        )
        denoise = ("denoise", "noisy.png", "-o", "clean.png", "--overwrite")
        ours = _wall(folder, *_GRAINLAB, *denoise, repeats=3)
        yield Comparison("`grainlab denoise` on a 512×512 file", ours, "limit", 2, 1)
