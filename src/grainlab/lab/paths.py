"""The files and folders that settings name, such as a method's weights."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from grainlab.lab.sources import digest, file_digest


class Paths:
    """Hashes for one command. `file` and `folder` give ``""`` for text that names none."""

    def __init__(self) -> None:
        self.file = functools.lru_cache(4096)(_file_hash)
        self.folder = functools.lru_cache(4096)(_folder_hash)

    def private(self, value: Any) -> Any:
        """A setting with any full path in it reduced to a name and a hash."""
        if isinstance(value, dict):
            return {key: self.private(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.private(each) for each in value]
        is_path = isinstance(value, str) and value.startswith("~") | Path(value).is_absolute()
        if is_path and (content := self.file(value) or self.folder(value)):
            return f"{Path(value).name} ({content[:6]})"
        return value


def _existing(text: str, test: Callable[[Path], bool]) -> Path | None:
    """The path that some text names, if it can be one and passes the test."""
    with contextlib.suppress(OSError, ValueError, RuntimeError):
        if text and test(path := Path(text).expanduser()):
            return path
    return None


def _file_hash(text: str) -> str:
    """The hash of a file's contents."""
    return file_digest(path) if (path := _existing(text, Path.is_file)) else ""


def _folder_hash(text: str) -> str:
    """A hash of the names, sizes and times of the files in a folder."""
    if (folder := _existing(text, Path.is_dir)) is None:
        return ""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return digest(
        [(str(f.relative_to(folder)), f.stat().st_size, f.stat().st_mtime) for f in files]
    )
