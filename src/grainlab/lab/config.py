"""From settings, such as ``{"classifier": "knn", "noise.density": 0.3}``, to a resolved config.

Hydra takes about 100 ms to compose, which would dwarf most trials. So it composes each task
once, options that stay inside their own group are spliced into that, and values are set on
copies. Any other option goes through Hydra in full.
"""

import codecs
import functools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from grainlab.checks import InputError, unknown
from grainlab.lab import catalog

Config = dict[str, Any]
Settings = Mapping[str, Any]
Choices = tuple[tuple[str, tuple[str, ...]], ...]

_COMBINABLE = "features"


@dataclass(frozen=True)
class Resolved:
    """A config, the option behind each of its groups, and the settings it has no key for."""

    config: Config
    options: dict[str, str]
    unused: list[str]


def bare(key: str) -> str:
    """A setting's key without Hydra's ``+``, ``++`` or ``~``."""
    return key.lstrip("+~")


def top(key: str) -> str:
    """The config group or other top-level key that a setting belongs to."""
    return bare(key).partition(".")[0]


def option_label(value: str | Iterable[str]) -> str:
    """How rows name an option or a combination: sorted and joined by ``+``."""
    return "+".join(_names(value)) or "none"


def flatten(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every value under its override name, less reserved keys such as ``_target_``."""
    for key, value in config.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        elif not key.startswith("_"):
            yield prefix + key, value


def _names(value: Any) -> tuple[str, ...]:
    parts = value if isinstance(value, list | tuple) else str(value).split("+")
    return tuple(sorted({str(part) for part in parts}))


def assign(config: Config, key: str, value: Any) -> bool:
    """Apply one override in place, and say whether the config had a place for it."""
    *parents, leaf = bare(key).split(".")
    node: Any = config
    for part in parents:
        if not isinstance(node, dict):
            return False
        node = node.setdefault(part, {}) if key.startswith("+") else node.get(part)
    if not isinstance(node, dict) or not (leaf in node or key.startswith("+")):
        return False
    if key.startswith("~"):
        del node[leaf]
    elif isinstance(value, dict) and isinstance(node.get(leaf), dict):
        node[leaf] |= value
    else:
        node[leaf] = value
    return True


class Composer:
    """Resolves settings against the user's ``conf/`` and the built-in one.

    It reads each file once, so make a new one for each command.
    """

    def __init__(self) -> None:
        Plugins.instance()  # registers the file:// and pkg:// sources
        search_path = ConfigSearchPathImpl()
        search_path.append("hydra", "pkg://hydra.conf")
        for folder in catalog.folders("conf"):
            search_path.append("grainlab", f"file://{folder}")
        search_path.append("schema", "structured://")
        # A loader of our own leaves Hydra's global state to the program that calls us.
        self._loader = ConfigLoaderImpl(search_path)
        self.files = {group: catalog.entries(f"conf/{group}") for group in catalog.groups()}
        self._hydra = functools.lru_cache(1024)(self._run_hydra)
        self._local = functools.cache(self._local_option)
        self._composed = functools.lru_cache(1024)(self._compose)
        self._interpolated = functools.lru_cache(1024)(self._interpolate)
        self._defaults = functools.cache(self._task_defaults)

    def choose_task(self, keys: Iterable[str]) -> str:
        """The task that has the most of these settings; denoising wins a tie."""
        tops = set(map(top, keys))

        def known(task: str) -> tuple[int, bool]:
            own = {*catalog.read_yaml(self.files["task"][task]), *self._defaults(task)}
            return len(tops & own), task == "denoise"

        return max(self.files["task"], key=known)

    def check_option(self, group: str, value: Any) -> tuple[str, ...]:
        """The names in a choice of options, each of which must exist."""
        if isinstance(value, dict):
            raise InputError(f"{group} takes the name of an option; set its keys as {group}.KEY")
        names = _names(value)
        if len(names) != 1 and group != _COMBINABLE:
            raise InputError(f"{group} takes one option at a time, got {value!r}; use a,b to sweep")
        for name in names:
            if name not in self.files[group]:
                raise unknown(group, name, self.files[group])
        return names

    def option(self, group: str, name: str) -> Config:
        """One option's own content, outside any task."""
        self.check_option(group, name)
        content = self._local(group, name)
        if content is None:
            raise InputError(f"{group} {name!r} must not set keys outside its group")
        return json.loads(json.dumps(content))

    def resolve(self, task: str, settings: Settings) -> Resolved:
        """Compose a task's config and apply the settings."""
        choices = tuple(
            (key, self.check_option(bare(key), value))
            for key, value in sorted(settings.items())
            if bare(key) in self.files
        )
        _, options, mentioned = self._composed(task, choices)
        values = {key: value for key, value in settings.items() if bare(key) not in self.files}
        for value in values.values():
            mentioned = mentioned | _interpolated_words(str(value))
        # Only values that take part in an interpolation need OmegaConf.
        early = {
            key: value
            for key, value in values.items()
            if "${" in str(value) or not mentioned.isdisjoint(bare(key).split("."))
        }
        text, unused = self._interpolated(task, choices, json.dumps(early))
        config = json.loads(text)
        late = [k for k, v in values.items() if k not in early and not assign(config, k, v)]
        return Resolved(config, dict(options), unused + late)

    def _run_hydra(self, name: str, overrides: tuple[str, ...] = ()) -> tuple[Config, Config]:
        try:
            composed = self._loader.load_configuration(name, list(overrides), RunMode.RUN, False)
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(" ".join(str(error).split("\n\n")[0].split())) from error
        config: Any = OmegaConf.to_container(composed)
        return config, config.pop("hydra")["runtime"]["choices"]

    def _task_defaults(self, task: str) -> dict[str, tuple[str, ...]]:
        self.check_option("task", task)
        listed = catalog.read_yaml(self.files["task"][task]).get("defaults", [])
        pairs = [pair for entry in listed if isinstance(entry, dict) for pair in entry.items()]
        return {group.lstrip("/"): _names(value) for group, value in pairs}

    def _local_option(self, group: str, name: str) -> Config | None:
        """An option's content, or None if it may reach outside its group."""
        path = self.files[group][name]
        content, raw = catalog.read_yaml(path), path.read_bytes()
        if b"@package" in raw:
            if raw.startswith(codecs.BOM_UTF8):
                raise InputError(f"{path}: a byte-order mark hides its @package line from Hydra")
            return None
        if "defaults" not in content:
            return content
        if not all(e == "_self_" or e in list(self.files[group]) for e in content["defaults"]):
            return None
        composed, _ = self._hydra(f"{group}/{name}")
        return composed[group] if list(composed) == [group] else None

    def _compose(self, task: str, choices: Choices) -> tuple[str, dict[str, str], frozenset[str]]:
        defaults = self._defaults(task)
        chosen = defaults | {bare(group): names for group, names in choices}
        options = {group: option_label(names) for group, names in chosen.items()}
        parts = {g: [self._local(g, name) for name in names] for g, names in chosen.items()}
        involved = [self._local(g, name) for g, names in defaults.items() for name in names]
        involved += [part for group in parts.values() for part in group]
        if chosen.keys() == defaults.keys() and None not in involved:
            config = self._hydra(f"task/{task}")[0] | {
                group: {key: value for part in found if part for key, value in part.items()}
                for group, found in parts.items()
            }
        else:
            overrides = tuple(
                f"{group}=[{','.join(names)}]" if group == _COMBINABLE else f"{group}={names[0]}"
                for group, names in choices
            )
            config, picked = self._hydra(f"task/{task}", overrides)
            options |= {g: picked[g] for g in options if picked.get(g) in list(self.files[g])}
        text = json.dumps(config)
        return text, options, _interpolated_words(text)

    def _interpolate(self, task: str, choices: Choices, values: str) -> tuple[str, list[str]]:
        config = json.loads(self._composed(task, choices)[0])
        unused = [k for k, value in json.loads(values).items() if not assign(config, k, value)]
        try:
            config = OmegaConf.to_container(
                OmegaConf.create(config), resolve=True, throw_on_missing=True
            )
        except OmegaConfBaseException as error:
            raise InputError(" ".join(str(error).split())) from error
        return json.dumps(config), unused


def _interpolated_words(text: str) -> frozenset[str]:
    """The words of every string that holds an interpolation, or a value still to be given."""
    strings = re.findall(r'\$\{[^"]*|"\w+": "\?\?\?"', text)
    return frozenset(word for string in strings for word in re.findall(r"\w+", string))
