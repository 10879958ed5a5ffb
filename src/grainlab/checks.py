"""Limits on arguments, declared in annotations so that they can be checked without a call."""

import difflib
import functools
import inspect
import itertools
import math
import operator
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated, Any, Literal


class InputError(ValueError):
    """A wrong call, setting or file. The command line prints it as one line."""


@dataclass(frozen=True)
class Rule:
    """A limit on an argument, for use in `typing.Annotated`."""

    expects: str
    holds: Callable[[Any], bool]


def _is_integer(value: object) -> bool:
    # The built-in type comes first because asking an abstract class takes ten times as long.
    return isinstance(value, (int, Integral)) and not isinstance(value, bool)


def _is_number(value: object) -> bool:
    return isinstance(value, (float, Real)) and not isinstance(value, bool) and math.isfinite(value)


Count = Annotated[int, Rule("an integer of at least 1", lambda v: _is_integer(v) and v >= 1)]
Natural = Annotated[int, Rule("an integer of at least 0", lambda v: _is_integer(v) and v >= 0)]
Window = Annotated[
    int, Rule("an odd integer such as 3 or 5", lambda v: _is_integer(v) and v > 0 and v % 2 == 1)
]
Number = Annotated[float, Rule("a finite number", _is_number)]
Share = Annotated[float, Rule("a number from 0 to 1", lambda v: _is_number(v) and 0 <= v <= 1)]
Positive = Annotated[float, Rule("a number above 0", lambda v: _is_number(v) and v > 0)]
NonNegative = Annotated[float, Rule("a number of at least 0", lambda v: _is_number(v) and v >= 0)]


def _rules(hint: Any) -> list[Rule]:
    """The rules in one annotation: `Annotated`, `Literal`, or either of them or None."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        return [part for part in parts if isinstance(part, Rule)]
    if origin is Literal:
        return [Rule("one of " + ", ".join(map(str, parts)), lambda v: v in parts)]
    if origin is typing.Union and parts[1:] == (type(None),):
        return [_or_none(rule) for rule in _rules(parts[0])]
    return []


def _or_none(rule: Rule) -> Rule:
    return Rule(rule.expects, lambda v: v is None or rule.holds(v))


@functools.cache
def _limits(target: Callable[..., Any]) -> dict[str, list[Rule]]:
    parameters = inspect.signature(target).parameters
    return {name: _rules(parameter.annotation) for name, parameter in parameters.items()}


def _refusal(name: str, value: object, rule: Rule) -> InputError:
    return InputError(f"{name} must be {rule.expects}, got {value!r}")


def check_value(name: str, value: object, hint: Any) -> None:
    """Raise `InputError` if a value breaks a rule in an annotation."""
    for rule in _rules(hint):
        if not rule.holds(value):
            raise _refusal(name, value, rule)


def check_arguments(
    target: Callable[..., Any], arguments: Mapping[str, Any], *, prefix: str = ""
) -> None:
    """Raise `InputError` if a value breaks a rule in the annotations of a function or class."""
    limits = _limits(target)
    for name, value in arguments.items():
        for rule in limits.get(name, ()):
            if not rule.holds(value):
                raise _refusal(prefix + name, value, rule)


def checked[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Make a function check its arguments against their annotations on every call."""
    limits = _limits(function)
    free = len(list(itertools.takewhile(operator.not_, limits.values())))

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        if len(args) > free:
            check_arguments(function, dict(zip(limits, args, strict=False)))
        check_arguments(function, kwargs)
        return function(*args, **kwargs)

    return wrapper


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a misspelt name: it offers the nearest valid one, or else all of them.

    Examples
    --------
    >>> print(unknown("filter", "medain", ["mean", "median"]))
    unknown filter 'medain'; did you mean 'median'?
    """
    names = sorted(valid)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else "choose from " + ", ".join(names)
    return InputError(f"unknown {kind} {name!r}; {advice}")
