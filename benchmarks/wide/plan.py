"""Every row that can be measured, in the order that lets later ones use the earlier."""

import dataclasses
import importlib
import platform
import re
from collections.abc import Callable, Iterator
from functools import partial
from importlib import metadata
from pathlib import Path

import psutil
from harness import isolated

from wide import library
from wide.commands import Folder
from wide.jobs import SIDES, methods

_LIBRARIES = ("numpy", "scipy", "numba", "opencv-", "scikit-", "minisom", "onnxruntime")


def steps(
    rows: dict[str, dict], path: Path, stretch: float
) -> Iterator[tuple[str, Callable[[], dict]]]:
    """Each row's name and the call that measures it, which reads `rows` as they are by then."""
    folder = Folder(path)

    def in_library(group: str, name: str, side: int) -> dict:
        smaller = rows.get(f"library/{group}/{name}/{side // 4}", {})
        return library.measure(group, name, side, smaller, stretch)

    sizes = [(group, side) for group, sides in SIDES.items() for side in sides]
    cases = [(group, name, side) for group, side in sizes for name in methods(group)]
    for group, name, side in cases:
        yield f"library/{group}/{name}/{side}", partial(in_library, group, name, side)
    for file in sorted(Path(__file__).parents[1].glob("bench_*.py")):
        measure = partial(isolated, partial(_comparisons, file.stem), "spawn")
        yield f"targets/{file.stem.removeprefix('bench_')}", measure
    for group, side in sizes:
        yield f"sweep/{group}/{side}", partial(folder.sweep, group, side)
    for group, name, side in cases:
        yield f"command/{group}/{name}/{side}", partial(folder.command, group, name, side)


def _comparisons(module: str) -> dict:
    found = importlib.import_module(module).comparisons()
    return {"comparisons": list(map(dataclasses.asdict, found))}


def machine() -> str:
    """The hardware, and the versions that timings depend on."""
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = sorted(
        f"{package.name} {package.version}"
        for package in metadata.distributions()
        if package.name.lower().startswith(_LIBRARIES)
    )
    return (
        f"{psutil.cpu_count()} cores of {(models or [platform.machine()])[0]} with "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, under Python "
        f"{platform.python_version()} with {', '.join(versions)}"
    )
