"""All that the host needs to run a sandbox, checked and offline.

A package that needs more than it was granted still loads, and is denied when it tries.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.names import Name
from witbox_registry.needs import Needs
from witbox_registry.progress import QUIET, Progress
from witbox_registry.ranges import ANY, Range, parse_requirement
from witbox_registry.sandbox.commands import assign_commands
from witbox_registry.sandbox.contents import Contents, bundle_state, load_contents
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.grants import granted, strangers
from witbox_registry.sandbox.links import Link, Linker
from witbox_registry.sandbox.lock import Lock
from witbox_registry.sandbox.resources import Mount, SecretSource
from witbox_registry.store import Package

__all__ = ["Link", "Mount", "Plan", "Planned", "SecretSource", "plan_for", "plan_from_file", "plan_from_lock"]

SHELL_INTERFACE = "witbox:shell/session"

Table = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Planned:
    key: str
    """`namespace:name@version`."""
    name: Name
    package: Package
    grants: Needs
    links: Mapping[str, Link]
    """By import. Those of `wasi:` and `witbox:`, and those that hold only plain types, have none."""


@dataclass(frozen=True, eq=False)
class Plan:
    packages: Mapping[str, Planned]
    """By `namespace:name@version`, with dependencies."""
    listed: Mapping[str, Planned]
    """By `namespace:name`: what scripts may reach."""
    commands: Mapping[str, Planned]
    """By short name, tools too. A package with only one command may be here under an alias."""
    lock: Lock = field(repr=False)
    mounts: Mapping[str, Mount]
    secrets: Mapping[str, SecretSource]
    rules: Table
    """The tables of [rules], for the host to check."""
    limits: Mapping[str, int | float]
    keep: frozenset[str]
    """The `namespace:name` of each tool whose instance lasts from one call to the next."""
    files: tuple[Path, ...] = ()
    """The sandbox's own two files, which no guest may rewrite."""

    @cached_property
    def shell(self) -> Planned | None:
        """The package that runs scripts: the command `sh` if it can, or else the only other that can."""
        if "sh" in self.commands and _is_shell(self.commands["sh"]):
            return self.commands["sh"]
        shells = [planned for planned in self.listed.values() if _is_shell(planned)]
        if len(shells) > 1:
            names = " and ".join(str(planned.name) for planned in shells)
            raise WitboxError(f"{names} are both shells. Give one the name sh under [commands].")
        return shells[0] if shells else None

    @cached_property
    def lock_text(self) -> str:
        """What `plan_from_lock` takes."""
        return self.lock.text()


def plan_for(
    packages: Sequence[str] = (),
    *,
    grants: Table | None = None,
    links: Table | None = None,
    commands: Table | None = None,
    standard: bool = True,
    provided: Collection[str] = (),
    progress: Progress = QUIET,
) -> Plan:
    """Plan a sandbox that has no files, fetching what isn't bundled from the user's indexes.

    `grants`, `links` and `commands` are shaped like those tables of sandbox.toml. `provided` names, as
    [links] would, the imports that the embedder meets. It is an error if no package has such an import.
    """
    description = replace(
        _overrides(grants, links, commands),
        standard=Entry(standard, "standard").boolean(),
        packages=_read_requirements(Entry(packages, "packages")),
    )
    if description == Description(standard=True) and not provided:
        return _standard_plan(bundle_state(), progress)
    if all(name.namespace == "std" for name in description.packages):
        return _plan(load_contents(description, Lock(), progress), provided)
    from witbox_registry.sandbox.locking import lock_afresh

    return _plan(lock_afresh(description, progress), provided)


def plan_from_file(
    path: Path,
    *,
    found: bool = False,
    rebuild: bool = False,
    grants: Table | None = None,
    links: Table | None = None,
    commands: Table | None = None,
    provided: Collection[str] = (),
    progress: Progress = QUIET,
) -> Plan:
    """Plan exactly what the file's lock pins. If it was `found` rather than named, it may need trust.

    With `rebuild`, edits to packages that come from folders are first built and pinned. The other arguments
    are as for `plan_for`, and override the file's entries.
    """
    from witbox_registry.sandbox.files import SandboxFiles, lock_path
    from witbox_registry.sandbox.trust import asks, require_trust
    from witbox_registry.sandbox.unpublished import should_rebuild

    files = SandboxFiles.read_existing(path)
    description, lock = files.description(), files.lock()
    if found:
        require_trust(files.path, asks(description))
    if rebuild and should_rebuild(lock, description.folder, progress):
        from witbox_registry.sandbox.install import Installer

        lock = Installer(path, found, progress=progress).rebuild().after
    contents = load_contents(description.overridden_by(_overrides(grants, links, commands)), lock, progress)
    return replace(_plan(contents, provided), files=(files.path, lock_path(files.path)))


def plan_from_lock(
    lock_text: str,
    *,
    grants: Table | None = None,
    links: Table | None = None,
    commands: Table | None = None,
    provided: Collection[str] = (),
    progress: Progress = QUIET,
) -> Plan:
    """Plan the packages of an earlier `Plan.lock_text`, with no authority but what is given here.

    What the store lacks is fetched, but only from indexes that the user has added.
    """
    from witbox_registry.sandbox.locking import fetch_pinned

    lock = Lock.parse(lock_text, "The snapshot's lock")
    description = Description(
        standard=lock.standard,
        packages={
            name: locked.path or Range.parse(f"={locked.version}") for name, locked in lock.listed().items()
        },
        links=lock.links,
        commands=lock.commands,
        python=lock.python_requires,
    )
    fetch_pinned(lock, progress)
    contents = load_contents(description.overridden_by(_overrides(grants, links, commands)), lock, progress)
    return _plan(contents, provided)


@lru_cache(maxsize=4)
def _standard_plan(state: object, progress: Progress) -> Plan:
    return _plan(load_contents(Description(standard=True), Lock(), progress), ())


def _plan(contents: Contents, provided: Collection[str]) -> Plan:
    description, lock = contents.description, contents.lock
    linker = Linker(lock.packages, contents.packages, description.links, provided)
    linker.link(reuse=contents.linked)
    if problems := [*linker.problems, *strangers(description, lock)]:
        raise WitboxError("\n".join(problems))
    planned = {
        key: Planned(
            key,
            locked.name,
            contents.packages[key],
            granted(locked, description),
            {name: link for name, link in linker.links[key].items() if link},
        )
        for key, locked in lock.packages.items()
        if locked.kind != "sandbox"
    }
    listed = [locked for locked in lock.packages.values() if locked.listed]
    commands = assign_commands(listed, description.commands)
    return Plan(
        packages=planned,
        listed={str(locked.name): planned[locked.key] for locked in listed},
        commands={command: planned[locked.key] for command, locked in commands.items()},
        lock=lock if contents.linked else lock.with_links(linker.links),
        mounts=_mounts(description, lock),
        secrets=description.secrets,
        rules=description.rules,
        limits=description.limits,
        keep=frozenset(map(str, description.keep)),
    )


def _mounts(description: Description, lock: Lock) -> dict[str, Mount]:
    mounts = dict(description.mounts)
    for mount in mounts.values():
        mount.check()
    if lock.wheels:
        from witbox_registry.sandbox.site_packages import GUEST_FOLDER, site_folder

        if GUEST_FOLDER in mounts:
            raise WitboxError(f"[python] and [mounts] both fill {GUEST_FOLDER}. Keep one.")
        mounts[GUEST_FOLDER] = Mount(site_folder(lock.wheels))
        if not mounts[GUEST_FOLDER].path.is_dir():
            raise WitboxError("The sandbox's Python packages are not on this machine. Run `witbox install`.")
    return mounts


def _overrides(grants: Table | None, links: Table | None, commands: Table | None) -> Description:
    tables = {"grants": grants, "links": links, "commands": commands}
    given = {key: table for key, table in tables.items() if table is not None}
    return Description.read(Entry(given, "Sandbox")) if given else Description()


def _read_requirements(entry: Entry) -> dict[Name, Range | str]:
    packages: dict[Name, Range | str] = {}
    for name, allowed in entry.each(parse_requirement):
        if name in packages:
            raise entry.error(f"{name} is given twice. Keep one.")
        packages[name] = allowed or ANY
    return packages


def _is_shell(planned: Planned) -> bool:
    return any(export.partition("@")[0] == SHELL_INTERFACE for export in planned.package.world.exports)
