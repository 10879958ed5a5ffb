"""The ``_target_`` nodes of a config: checking them without a call, and building them."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import hydra.utils
from hydra._internal.utils import _locate

from grainlab.checks import InputError, check_arguments, unknown

_HYDRA_KEYS = {"_target_", "_partial_", "_args_", "_recursive_", "_convert_"}
_signature = functools.lru_cache(256)(inspect.signature)


def cause_of(error: BaseException) -> str:
    """An exception's type and message in one short line."""
    return " ".join(f"{type(error).__name__}: {error}".split())[:500]


def locate(target: str) -> Any:
    """Import the object that a ``_target_`` names."""
    try:
        return _locate(target)
    except (ImportError, ValueError) as error:
        reason = cause_of(error.__cause__ or error)
        raise InputError(f"cannot import the _target_ {target!r}: {reason}") from error


def target_nodes(node: Any, path: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each mapping that has a ``_target_``, with its override name."""
    if isinstance(node, dict) and "_target_" in node:
        yield path, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from target_nodes(child, f"{path}.{key}".lstrip("."))


def _arguments(node: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in node.items() if not key.startswith("_")}


def check_node(path: str, node: dict[str, Any], target: Any) -> None:
    """Refuse arguments that the target does not take or that break its declared limits."""
    if isinstance(target, type) and target.__init__ is object.__init__:  # type: ignore[misc]
        return
    if not (inspect.isfunction(target) or isinstance(target, type)):
        return
    arguments, parameters = _arguments(node), _signature(target).parameters
    if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
        for name in arguments.keys() - parameters.keys():
            raise unknown(f"argument of {node['_target_']}:", name, parameters)
    if not node.get("_partial_") and "_args_" not in node:
        try:
            _signature(target).bind(**arguments)
        except TypeError as error:
            hint = "; a function needs `_partial_: true`" * inspect.isfunction(target)
            raise InputError(f"{path}: {node['_target_']} is {error}{hint}") from error
    check_arguments(target, arguments, prefix=f"{path}.")
    if hasattr(target, "_parameter_constraints") and not any(target_nodes(arguments)):
        try:
            target(**arguments)._validate_params()
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}: {error}") from error


def build(node: dict[str, Any]) -> Any:
    """Instantiate a node, leaving out grainlab's reserved keys such as ``_labels_``."""
    arguments, hydras = _arguments(node), {key: node[key] for key in _HYDRA_KEYS & node.keys()}
    if hydras.get("_partial_") and len(hydras) == 2 and not any(target_nodes(arguments)):
        # Hydra's own partial checks its target again on every call, which shows in stage times.
        return functools.partial(locate(node["_target_"]), **arguments)
    return hydra.utils.instantiate(arguments | hydras, _convert_="all")


def call(function: Callable[..., Any], *args: Any, **offered: Any) -> Any:
    """Call a method, adding those of the `offered` arguments that it names."""
    wanted = inspect.signature(function).parameters
    return function(*args, **{name: value for name, value in offered.items() if name in wanted})
