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
from witbox_registry.names import Name
from witbox_registry.progress import QUIET, Progress
from witbox_registry.ranges import ANY, Range, parse_requirement
from witbox_registry.sandbox.contents import bundle_state, load_contents
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.lock import Lock
from witbox_registry.sandbox.plan import Plan, make_plan

Table = Mapping[str, Any]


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
        return make_plan(load_contents(description, Lock(), progress), provided)
    from witbox_registry.install.locking import lock_afresh

    return make_plan(lock_afresh(description, progress), provided)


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

    files = SandboxFiles.read_existing(path)
    description, lock = files.description(), files.lock()
    if found:
        require_trust(files.path, asks(description))
    if rebuild and any(locked.path for locked in lock.packages.values()):
        from witbox_registry.install.unpublished import should_rebuild

        if should_rebuild(lock, description.folder, progress):
            from witbox_registry.install.installer import Installer

            lock = Installer(path, found, progress=progress).rebuild().after
    contents = load_contents(description.overridden_by(_overrides(grants, links, commands)), lock, progress)
    return replace(make_plan(contents, provided), files=(files.path, lock_path(files.path)))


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
    from witbox_registry.install.locking import fetch_pinned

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
    return make_plan(contents, provided)


@lru_cache(maxsize=4)
def _standard_plan(state: object, progress: Progress) -> Plan:
    return make_plan(load_contents(Description(standard=True), Lock(), progress), ())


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
