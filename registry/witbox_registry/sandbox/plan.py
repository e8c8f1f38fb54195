"""A plan is what the host runs a sandbox from: its packages, each with its grants and links.

A package that needs more than it was granted still loads, and is denied when it tries.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from witbox_registry.errors import WitboxError
from witbox_registry.names import Name
from witbox_registry.needs import Needs
from witbox_registry.sandbox.commands import assign_commands, yields
from witbox_registry.sandbox.contents import Contents
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.grants import granted, offline_part, unknown_packages
from witbox_registry.sandbox.linker import Linker
from witbox_registry.sandbox.links import Link
from witbox_registry.sandbox.lock import Lock
from witbox_registry.sandbox.resources import Mount, SecretSource
from witbox_registry.sandbox.settings import Chosen, unknown_settings
from witbox_registry.sandbox.site_packages import GUEST_FOLDER, PYTHON, Site
from witbox_registry.store import Package

__all__ = ["Link", "Mount", "Plan", "Planned", "SecretSource", "make_plan", "unknown_entries"]

SHELL_INTERFACE = "witbox:shell/session"

Table = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Planned:
    """A package as it is to run: with its grants, and a provider for each import."""

    key: str
    """`namespace:name@version`."""
    name: Name
    package: Package
    grants: Needs
    links: Mapping[str, Link]
    """By import. Those that the host meets, and those that hold only plain types, have none."""


@dataclass(frozen=True, eq=False)
class Plan:
    packages: Mapping[str, Planned]
    """By `namespace:name@version`, with dependencies."""
    listed: Mapping[str, Planned]
    """By `namespace:name`: what scripts may reach."""
    commands: Mapping[str, Planned]
    """By short name, tools too. A package with only one command may be here under an alias."""
    contents: Contents = field(repr=False)
    """What it was made from, with the links filled in."""
    mounts: Mapping[str, Mount]
    secrets: Mapping[str, SecretSource]
    rules: Table
    """The tables of [rules], for the host to check."""
    limits: Mapping[str, int | float]
    keep: frozenset[str]
    """The `namespace:name` of each tool whose instance lasts from one call to the next."""
    files: tuple[Path, ...] = ()
    """The sandbox's own two files, which no guest may rewrite."""
    provided: tuple[str, ...] = ()
    """The imports that the embedder meets."""
    site: Site | None = None
    """The Python packages that are installed. Their console scripts are commands of `std:python`."""
    settings: Chosen = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)

    @property
    def lock(self) -> Lock:
        return self.contents.lock

    @property
    def installs(self) -> tuple[str, ...]:
        """What a script may ask to have installed, as [sandbox] installs lists it."""
        return self.contents.description.installs

    @property
    def stand_ins(self) -> tuple[str, ...]:
        """The keys of the packages that are not the ones pinned, because witbox has been upgraded since."""
        return self.contents.stand_ins

    def yielding_to(self, functions: Collection[str]) -> Plan:
        """Without the newer standard commands, and the console scripts, whose names these functions have."""
        taken = {
            name
            for name in functions
            if name in self.commands and yields(name, self.lock.packages[self.commands[name].key])
        }
        if not taken:
            return self
        return replace(self, commands={name: one for name, one in self.commands.items() if name not in taken})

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
        """The lock as text, which a snapshot keeps in order to open with the same packages."""
        packages = dict(self.lock.packages)
        for key, planned in self.packages.items():
            locked = packages[key]
            packages[key] = replace(
                locked,
                ran_as=None if locked.digest else self.contents.packages[key].digest,
                consented=locked.name.namespace == "ports"
                and planned.grants.covers(offline_part(locked.needs)),
            )
        return replace(self.lock, packages=packages).text()


def make_plan(contents: Contents, provided: Collection[str] = (), site: Site | None = None) -> Plan:
    """Link the packages and work out their grants. `provided` names the imports that the embedder meets."""
    description, lock = contents.description, contents.lock
    linker = Linker(lock.packages, contents.packages, description.links, provided)
    linker.link(reuse=contents.linked)
    if problems := [*linker.problems, *unknown_entries(contents)]:
        raise WitboxError("\n".join(problems))
    planned = {
        key: Planned(
            key,
            locked.name,
            site.python if site and site.python and locked.name == PYTHON else contents.packages[key],
            granted(locked, description),
            {name: link for name, link in linker.links[key].items() if link},
        )
        for key, locked in lock.packages.items()
        if locked.kind != "sandbox"
    }
    listed = [locked for locked in lock.packages.values() if locked.listed]
    commands = assign_commands(listed, description.commands)
    if site and (python := lock.listed().get(PYTHON)):
        commands |= {script: python for script in site.scripts if script not in commands}
    return Plan(
        packages=planned,
        listed={str(locked.name): planned[locked.key] for locked in listed},
        commands={command: planned[locked.key] for command, locked in commands.items()},
        contents=contents if contents.linked else replace(contents, lock=lock.with_links(linker.links)),
        mounts=_mounts(description, site),
        secrets=description.secrets,
        rules=description.rules,
        limits=description.limits,
        keep=frozenset(map(str, description.keep)),
        provided=tuple(provided),
        site=site,
        settings=description.settings,
        env=description.env,
    )


def unknown_entries(contents: Contents) -> list[str]:
    """Report the entries that name a package or a setting which the sandbox doesn't have."""
    return [
        *unknown_packages(contents.description, contents.lock),
        *unknown_settings(contents.description.settings, contents.packages.values()),
    ]


def _mounts(description: Description, site: Site | None) -> dict[str, Mount]:
    mounts = dict(description.mounts)
    for mount in mounts.values():
        mount.check()
    if site:
        if GUEST_FOLDER in mounts:
            raise WitboxError(f"[python] and [mounts] both fill {GUEST_FOLDER}. Keep one.")
        mounts[GUEST_FOLDER] = Mount(site.folder)
    return mounts


def _is_shell(planned: Planned) -> bool:
    return any(export.partition("@")[0] == SHELL_INTERFACE for export in planned.package.world.exports)
