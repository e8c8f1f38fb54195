"""The options that every way of opening a sandbox takes."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, cast

from witbox._limits import Limits
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.progress import QUIET, Progress

if TYPE_CHECKING:
    from witbox._audit import Destination
    from witbox._rules import Call, Rule


class Options(TypedDict, total=False):
    """What every way of opening a sandbox takes. docs/python.md describes each."""

    functions: Mapping[str, Callable[..., Any]]
    rules: Mapping[str, Rule | Sequence[Rule]]
    approve: Callable[[Call], Any] | None
    grants: Mapping[str, Mapping[str, Any]]
    links: Mapping[str, Any]
    commands: Mapping[str, str]
    python: Sequence[str]
    installs: Sequence[str]
    keep: Sequence[str]
    secrets: Mapping[str, str | Mapping[str, str]]
    mounts: Mapping[str, str | os.PathLike[str] | Mapping[str, Any]]
    settings: Mapping[str, Mapping[str, str]]
    env: Mapping[str, str]
    cwd: str
    limits: Limits
    audit: Destination | None
    audit_outcomes: bool
    seed: int | None
    progress: Progress


_TABLES = ("functions", "rules", "grants", "links", "commands", "secrets", "mounts", "settings", "env")


def plan_arguments(options: Options) -> dict[str, Any]:
    """Check the options' names, and give those that decide which packages there are and how they link."""
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise WitboxError(f"A sandbox has no option {name}.{did_you_mean(name, Options.__annotations__)}")
        if name in _TABLES and not isinstance(value, Mapping | None):
            raise WitboxError(f"{name} must be a dict, not {type(value).__name__}.")
        if name in _TABLES and not all(isinstance(key, str) for key in cast(Any, value) or ()):
            raise WitboxError(f"The keys of {name} must be strings.")
    if not isinstance(options.get("progress") or QUIET, Progress):
        raise WitboxError("progress must be a witbox_registry.progress.Progress.")
    provided = provided_objects(options)
    chosen = {key: value for key, value in (options.get("links") or {}).items() if key not in provided}
    return {
        "python": options.get("python") or (),
        "grants": options.get("grants") or None,
        "commands": options.get("commands") or None,
        "links": chosen or None,
        "provided": list(provided),
        "progress": options.get("progress") or QUIET,
    }


def host_path(path: object) -> Path:
    """Check a path that the embedder gave, of a file on this machine."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fsdecode(path):
        raise WitboxError(f"Expected the path of a file, but got {path!r}.")
    return Path(os.fsdecode(path))


def provided_objects(options: Options) -> dict[str, object]:
    """Give the links that are objects. The others name packages, for all importers or in a table for one."""

    def names_packages(value: object) -> bool:
        values = value.values() if isinstance(value, Mapping) else [value]
        return all(isinstance(one, str) for one in values)

    return {key: value for key, value in (options.get("links") or {}).items() if not names_packages(value)}
