"""A fingerprint of the code behind a trial, made by reading the user's modules."""

import ast
import functools
import hashlib
import importlib.machinery
import importlib.metadata
import importlib.util
import json
import platform
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

_PACKAGE = Path(__file__).parents[1]
# These parts of grainlab only present numbers, so editing them recomputes nothing.
_PRESENTATION = {"cli", "report", "conf", "experiments", "tracking", "__pycache__"}
_LIBRARIES = (
    "grainlab numpy scipy scikit-learn scikit-image pywavelets numba llvmlite onnxruntime "
    "hydra-core omegaconf deap"
)


class Source(NamedTuple):
    """A module of the user's, as it was when the command started."""

    path: str
    content: bytes


class _UserFolder(str):
    """The entry that we added to `sys.path`."""


def digest(*parts: Any) -> str:
    """A short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    """The hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versions() -> dict[str, str]:
    """The versions of Python and of the libraries that compute, and a hash of our own code."""
    files = [file.relative_to(_PACKAGE) for file in _PACKAGE.rglob("*") if file.is_file()]
    ours = {
        f.as_posix(): file_digest(_PACKAGE / f) for f in files if _PRESENTATION.isdisjoint(f.parts)
    }
    installed = {name: importlib.metadata.version(name) for name in _LIBRARIES.split()}
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python, **installed, "grainlab code": digest(ours)}


def _find(module: str) -> importlib.machinery.ModuleSpec | None:
    """Where a module is, without importing it or its packages."""
    parent = module.rpartition(".")[0]
    path = None
    if parent:
        package = _find(parent)
        if package is None or package.submodule_search_locations is None:
            return None
        path = list(package.submodule_search_locations)
    try:
        specs = (finder.find_spec(module, path) for finder in sys.meta_path)
        return next(filter(None, specs), None)
    except KeyError:
        # A namespace package inside a package that is not imported yet.
        spec = importlib.machinery.ModuleSpec(module, None)
        spec.submodule_search_locations = [str(Path(p, module.split(".")[-1])) for p in path or ()]
        return spec


def _with_parents(name: str) -> Iterator[str]:
    parts = name.split(".")
    return (".".join(parts[: end + 1]) for end in range(len(parts)))


def _imports(content: bytes, package: str) -> Iterator[str]:
    """Every name that a module imports, at its top or inside a function."""
    try:
        tree = ast.parse(content)
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


_last_read: dict[str, Source] = {}


def _differs(module: str, source: Source) -> bool:
    spec = _find(module)
    return (
        not spec or spec.origin != source.path or Path(source.path).read_bytes() != source.content
    )


class Code:
    """Fingerprints for one command, and in `sources` the user's modules that they cover."""

    def __init__(self) -> None:
        # A `_target_` may name a module in the current folder, which a notebook can change.
        sys.path[:] = [folder for folder in sys.path if not isinstance(folder, _UserFolder)]
        sys.path.append(_UserFolder(Path.cwd()))
        importlib.invalidate_caches()
        # A notebook may also edit a method between two commands.
        if any(_differs(name, source) for name, source in _last_read.items()):
            for name in _last_read:
                sys.modules.pop(name, None)
            _last_read.clear()
        self.versions = versions()
        self.sources: dict[str, Source] = {}
        self.libraries: dict[str, str] = {}
        self._distributions = functools.cache(importlib.metadata.packages_distributions)
        self._module = functools.cache(self._read_module)
        self.fingerprint = functools.cache(self._fingerprint)

    def _fingerprint(self, targets: frozenset[str]) -> str:
        """Hash all that some ``_target_`` names depend on, following the user's imports."""
        found: dict[str, str] = {}
        waiting = [name for target in targets for name in _with_parents(target)]
        while waiting:
            name = waiting.pop()
            if name not in found:
                found[name], imported = self._module(name)
                waiting += [module for each in imported for module in _with_parents(each)]
        return digest(self.versions, {name: value for name, value in found.items() if value})

    def _read_module(self, name: str) -> tuple[str, Iterable[str]]:
        top = name.split(".")[0]
        covered = top in sys.stdlib_module_names or top in ("grainlab", "sklearn", *self.versions)
        spec = None if covered else _find(name)
        if spec is None or not spec.has_location or spec.origin is None:
            return "", ()
        path = Path(spec.origin)
        if not {"site-packages", "dist-packages"}.isdisjoint(path.parts):
            return digest(file_digest(path), self._installed(top)), ()
        content = path.read_bytes()
        imported: list[str] = []
        if path.suffix == ".py":
            self.sources[name] = _last_read[name] = Source(str(path), content)
            imported += _imports(content, spec.parent or "")
        return hashlib.sha256(content).hexdigest(), imported

    def _installed(self, top: str) -> list[str | None]:
        """The file lists, with their hashes, of the distributions that provide a package."""
        found = [importlib.metadata.distribution(d) for d in self._distributions().get(top, ())]
        self.libraries |= {each.name: each.version for each in found}
        return [each.read_text("RECORD") or each.version for each in found]
