"""Compiling kernels whose steps are written in other files."""

import inspect
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

Function = Callable[..., Any]

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}

step: Callable[[Function], Function] = register_jitable(forceinline=True, **_OPTIONS)
"""Marks a function that kernels may call. It is compiled into their loops."""

at = np.uintp
"""Makes an index unsigned. Numba's test for a negative one would keep a loop scalar."""


def kernel(function: Function, steps: Sequence[Function] = (), signature: Any = None) -> Function:
    """Compile and cache a function that calls `steps`, and any steps of this package.

    Numba notices edits to a kernel's own file only, and would go on running the old steps. It
    names the cache after the kernel, so the name is given a digest of the steps and their files.
    """
    files = {*Path(__file__).parent.glob("*.py"), *(Path(inspect.getfile(f)) for f in steps)}
    names = " ".join(f.__name__ for f in steps).encode()
    digest = zlib.crc32(b"".join([names, *(file.read_bytes() for file in sorted(files))]))
    function.__qualname__ = f"{function.__name__}_{digest:08x}"
    return numba.njit(signature, cache=True, nogil=True, **_OPTIONS)(function)


@step
def aligned(count: int, dtype: Any) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector store is split over two."""
    array = np.empty(count + 64, dtype)
    return array[-np.intp(array.ctypes.data) % 64 // array.itemsize :]
