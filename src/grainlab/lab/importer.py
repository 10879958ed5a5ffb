"""How a worker imports the user's modules."""

import importlib.abc
import importlib.machinery
import importlib.util
from collections.abc import Sequence
from pathlib import Path

from grainlab.lab.sources import Source


class SourceImporter(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    """Imports the user's modules from the driver's copy.

    So a worker needs no shared disk, and runs the very code that was fingerprinted even if the
    file is edited meanwhile.
    """

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        """Claim the copied modules, and folders without ``__init__.py`` that hold them."""
        if fullname in self.sources:
            origin = self.sources[fullname].path
            return importlib.util.spec_from_file_location(fullname, origin, loader=self)
        if any(name.startswith(f"{fullname}.") for name in self.sources):
            on_disk = importlib.machinery.PathFinder.find_spec(fullname, path)
            return on_disk or importlib.machinery.ModuleSpec(fullname, None, is_package=True)
        return None

    def get_filename(self, fullname: str) -> str:
        """The module's path on the driver."""
        return self.sources[fullname].path

    def get_data(self, path: str) -> bytes:
        """A copied module's bytes, or else a data file's."""
        copied = (source.content for source in self.sources.values() if source.path == path)
        content = next(copied, None)
        return Path(path).read_bytes() if content is None else content
