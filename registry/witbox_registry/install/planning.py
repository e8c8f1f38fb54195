"""The ways to get a `Plan`: from a list of names, from a sandbox.toml, or from a snapshot's lock.

A sandbox whose packages are all in the store opens without importing the resolver or the build.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from witbox_registry.document import Entry
from witbox_registry.errors import Unavailable, WitboxError
from witbox_registry.names import Name
from witbox_registry.progress import QUIET, Progress
from witbox_registry.ranges import ANY, Range
from witbox_registry.sandbox.contents import (
    Contents,
    bundle_state,
    load_contents,
    recorded_builds,
    with_extended,
)
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.lock import Lock
from witbox_registry.sandbox.plan import Plan, make_plan
from witbox_registry.sandbox.python_ranges import parse_package, parse_range

Table = Mapping[str, Any]


def plan_for(
    packages: Sequence[str] = (),
    *,
    python: Sequence[str] = (),
    grants: Table | None = None,
    links: Table | None = None,
    commands: Table | None = None,
    standard: bool = True,
    provided: Collection[str] = (),
    progress: Progress = QUIET,
) -> Plan:
    """Plan a sandbox that has no files, fetching what isn't bundled from the user's indexes.

    A sandbox among the `packages` is extended, and a port is granted its needs, less the network and secrets.
    `python` is as [python] requires. `grants`, `links` and `commands` are shaped like those tables of
    sandbox.toml. `provided` names, as [links] would, the imports that the embedder meets. It is an error
    if no package has such an import.
    """
    named = _read_requirements(Entry(packages, "packages"))
    description = replace(
        _overrides(grants, links, commands, python),
        # True is only the default, and so leaves the choice to an extended sandbox.
        standard=None if Entry(standard, "standard").boolean() else False,
    )
    if description == Description() and not named and not provided:
        return _standard_plan(bundle_state(), progress)
    if all(name.namespace == "std" for name in named) and not description.python:
        return make_plan(load_contents(replace(description, packages=named), Lock(), progress), provided)
    from witbox_registry.install.composing import compose

    return _with_site(compose(description, named, progress), provided, progress)


def extend_plan(
    plan: Plan,
    packages: Sequence[str] = (),
    python: Sequence[str] = (),
    grants: Table | None = None,
    progress: Progress = QUIET,
) -> Plan:
    """Add packages and Python requirements to a plan. The arguments are as for `plan_for`.

    Every version, grant, link and command of the plan stays as it is. What would change one is refused.
    """
    from witbox_registry.install.composing import extend

    named = _read_requirements(Entry(packages, "packages"))
    return extend(plan, _overrides(grants, None, None, python), named, progress)


def plan_from_file(
    path: Path,
    *,
    found: bool = False,
    rebuild: bool = False,
    mounts: bool = True,
    recorded: str | None = None,
    python: Sequence[str] = (),
    grants: Table | None = None,
    links: Table | None = None,
    commands: Table | None = None,
    provided: Collection[str] = (),
    progress: Progress = QUIET,
) -> Plan:
    """Plan exactly what the file's lock pins. If it was `found` rather than named, it may need trust.

    With `rebuild`, edits to packages that come from folders are first built and pinned.
    Without `mounts`, the file's are left out, so their folders need not exist.
    `recorded` is a journal's `Plan.lock_text`, whose builds of standard packages and ports are used if the
    store has them. The other arguments are as for `plan_for`, and override the file's entries.
    """
    from witbox_registry.sandbox.files import SandboxFiles, lock_path
    from witbox_registry.sandbox.roots import remember
    from witbox_registry.sandbox.trust import asks, require_trust

    files = SandboxFiles.read_existing(path)
    description, lock = files.description(), files.lock()
    remember(files.path)
    if found:
        require_trust(files.path, asks(description))
    if rebuild and any(locked.path for locked in lock.packages.values()):
        from witbox_registry.install.unpublished import should_rebuild

        if should_rebuild(lock, description.folder, progress):
            from witbox_registry.install.installer import Installer

            lock = Installer(path, found, progress=progress).rebuild().after
    builds = None if recorded is None else recorded_builds(Lock.parse(recorded, "The journal's lock"))
    if not mounts:
        description = replace(description, mounts={})
    description = description.overridden_by(_overrides(grants, links, commands))
    plan = _with_site(load_contents(description, lock, progress, builds), provided, progress, offline=True)
    plan = replace(plan, files=(files.path, lock_path(files.path)))
    return extend_plan(plan, python=python, progress=progress) if python else plan


def plan_from_lock(
    lock_text: str,
    *,
    exact: bool = False,
    python: Sequence[str] = (),
    grants: Table | None = None,
    links: Table | None = None,
    commands: Table | None = None,
    provided: Collection[str] = (),
    progress: Progress = QUIET,
) -> Plan:
    """Plan the packages of an earlier `Plan.lock_text`, with no authority but what is given here.

    What the store lacks is fetched, but only from indexes that the user has added. With `exact`, the
    standard packages and ports are the very builds that it had, wherever the store still has them.
    """
    lock = Lock.parse(lock_text, "The snapshot's lock")
    description = Description(
        standard=lock.standard,
        packages={
            name: locked.path or parse_range(name, f"={locked.python_version or locked.version}")
            for name, locked in lock.listed().items()
        },
        links=lock.links,
        commands=lock.commands,
        python=lock.python_requires,
        ceilings=lock.ceilings(),
    ).overridden_by(_overrides(grants, links, commands))
    if any(not locked.bundled for locked in lock.packages.values()):
        from witbox_registry.install.locking import fetch_pinned

        fetch_pinned(lock, progress)
    contents = load_contents(description, lock, progress, recorded_builds(lock) if exact else None)
    plan = _with_site(_with_recorded_consent(with_extended(contents, lock), lock), provided, progress)
    return extend_plan(plan, python=python, progress=progress) if python else plan


def _with_site(
    contents: Contents, provided: Collection[str], progress: Progress, *, offline: bool = False
) -> Plan:
    """Plan with the pinned Python packages, which are installed if they have to be."""
    if not contents.lock.wheels:
        return make_plan(contents, provided)
    from witbox_registry.install.python import install_python

    # The lock may have come with a snapshot, so the addresses in its requirements are not followed.
    pins_only = replace(contents.lock, python_requires=())
    try:
        site = install_python(pins_only, contents.packages, offline=offline, progress=progress)
    except Unavailable:
        if not offline:
            raise
        raise WitboxError(
            "The sandbox's Python packages are not on this machine. Run `witbox install`."
        ) from None
    return make_plan(contents, provided, site)


def _with_recorded_consent(contents: Contents, recorded: Lock) -> Contents:
    """A snapshot's ports keep what naming them would give, as its standard packages keep their grants."""
    claimed = {locked.name for locked in recorded.packages.values() if locked.consented}
    if not claimed:
        return contents
    from witbox_registry.install.ports import is_own_port

    own = frozenset(
        locked.name
        for key, locked in contents.lock.packages.items()
        if locked.name in claimed and is_own_port(locked, contents.packages[key].manifest)
    )
    return replace(contents, description=replace(contents.description, consented=own))


@lru_cache(maxsize=4)
def _standard_plan(state: object, progress: Progress) -> Plan:
    return make_plan(load_contents(Description(standard=True), Lock(), progress), ())


def _overrides(
    grants: Table | None, links: Table | None, commands: Table | None, python: Sequence[str] = ()
) -> Description:
    tables = {
        "grants": grants,
        "links": links,
        "commands": commands,
        "python": {"requires": python} if python else None,
    }
    given = {key: table for key, table in tables.items() if table is not None}
    return Description.read(Entry(given, "Sandbox")) if given else Description()


def _read_requirements(entry: Entry) -> dict[Name, Range]:
    packages: dict[Name, Range] = {}
    for name, allowed in entry.each(parse_package):
        if name in packages:
            raise entry.error(f"{name} is given twice. Keep one.")
        packages[name] = allowed or ANY
    return packages
