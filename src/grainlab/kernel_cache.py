"""A place for Numba's compiled kernels where its usual ones are read-only."""

import atexit
import os
import sys
from pathlib import Path


def ensure_writable() -> None:
    """Name a temporary cache if neither the package nor the user's cache folder can be written.

    Numba would otherwise refuse to define a cached kernel. Workers inherit the variable.
    """
    if "NUMBA_CACHE_DIR" in os.environ or os.access(Path(__file__).parent, os.W_OK):
        return
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    nearest = next(filter(os.path.exists, (usual, *usual.parents)))
    if usual.is_absolute() and os.access(nearest, os.W_OK):
        return
    import tempfile

    # Numba unpickles its cache, so the folder must be one that no other user could have made.
    folder = tempfile.TemporaryDirectory(prefix="grainlab-kernels-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    os.environ["NUMBA_CACHE_DIR"] = folder.name
    if numba := sys.modules.get("numba"):
        numba.config.CACHE_DIR = folder.name
