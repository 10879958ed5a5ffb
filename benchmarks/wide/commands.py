"""The methods as a user runs them: in a sweep, and one command at a time."""

import contextlib
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import yaml
from PIL import Image

import grainlab
from wide import ONE_THREAD
from wide.jobs import N_CLASSES, levels, methods, scene

_STAGES = {
    "restorer": ("detect_s", "filter_s"),
    "classifier": ("fit_s", "detect_s"),
    "features": ("features_s",),
    "filter": ("filter_s",),
    "segmenter": ("segment_s",),
}
_RUN = ("--jobs", "1", "--fresh", "--no-pictures", "--out", "out")
_SAMPLE_S = 0.02


class Folder:
    """A working folder, with the image files that commands ask for."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def sweep(self, group: str, side: int) -> dict:
        """One `grainlab run` over a group's methods, and the time of each one's own stages."""
        cases = {name: self._settings(group, name, side) for name in methods(group)}
        (self.path / "sweep.yaml").write_text(yaml.safe_dump({"grid": {"method": cases}}))
        table = self.path / "out/sweep/trials.csv"
        table.unlink(missing_ok=True)
        row = self._timed("run", "sweep.yaml", *_RUN)
        if table.exists():
            trials = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
            done = [trial for trial in trials if trial["status"] == "ok"]
            row["methods"] = {
                trial["method"]: {"s": sum(float(trial[stage]) for stage in _STAGES[group])}
                if trial in done
                else {"error": trial["error"]}
                for trial in trials
            }
            if "s" in row:
                working = sum(float(trial["total_s"]) for trial in done)
                row["overhead_s"] = (row["s"] - working) / len(trials)
        return row

    def command(self, group: str, name: str, side: int) -> dict:
        """The one command that runs a method."""
        written = ("--method", name, "--out", "result.png", "--overwrite")
        if group == "restorer":
            return self._timed("denoise", self._file("retina", side, noisy=True), *written)
        if group == "segmenter":
            file = self._file("four_levels", side, noisy=True)
            return self._timed("segment", file, "--classes", str(N_CLASSES), *written)
        settings = self._settings(group, name, side)
        return self._timed("run", *(f"{key}={value}" for key, value in settings.items()), *_RUN)

    def _settings(self, group: str, name: str, side: int) -> dict:
        """A trial of the method, whose other stages cost as little as they can."""
        if group == "segmenter":
            return {group: name, "image": self._file("four_levels", side), "n_classes": N_CLASSES}
        images = {"train": self._file("china", side), "test": self._file("retina", side)}
        if group == "restorer":
            return images | {"classifier": name, "filter": name.replace("fast", "interpolate")}
        others = {
            "features": {"classifier": "fcm", "classifier.max_iter": 1},
            "filter": {"classifier": "oracle"},
        }
        return images | {group: name} | others.get(group, {})

    def _file(self, image: str, side: int, *, noisy: bool = False) -> str:
        path = self.path / f"{image}-{side}{'-noisy' * noisy}.png"
        if not path.exists():
            Image.fromarray(levels(scene(image, side)[noisy])).save(path, compress_level=1)
        return path.name

    def _timed(self, *arguments: str) -> dict:
        """Time a command, leaving out what only a first run does."""
        if arguments[0] == "run" and not (self.path / "out").exists():
            self.watch("run", "classifier=all", *_RUN)
        kernels = _compiled()
        row = self.watch(*arguments, one_thread=True)
        return row if _compiled() == kernels else self.watch(*arguments, one_thread=True)

    def watch(self, *arguments: str, one_thread: bool = False) -> dict:
        """Wall time, and the greatest sum of the resident memory of a command's processes."""
        # The user's own tracking server must not receive these runs.
        dropped = {"MLFLOW_TRACKING_URI", *ONE_THREAD}
        environment = {key: value for key, value in os.environ.items() if key not in dropped}
        environment |= ONE_THREAD if one_thread else {}
        with tempfile.TemporaryFile("w+") as log:
            peak, start = 0, time.perf_counter()
            process = psutil.Popen(
                [sys.executable, "-m", "grainlab", *arguments],
                cwd=self.path,
                env=environment,
                stdout=subprocess.DEVNULL,
                stderr=log,
            )
            while process.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    tree = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in tree))
                time.sleep(_SAMPLE_S)
            elapsed = time.perf_counter() - start
            log.seek(0)
            last_line = "".join(log.read().strip().splitlines()[-1:])
        if process.returncode:
            return {"error": f"exit status {process.returncode}: {last_line}"}
        return {"s": elapsed, "mb": peak / 1e6}


def _compiled() -> set[tuple[Path, float]]:
    """The state of Numba's cache, which changes when a kernel is compiled."""
    return {(file, file.stat().st_mtime) for file in Path(grainlab.__file__).parent.rglob("*.nbi")}
