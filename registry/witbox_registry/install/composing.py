"""Putting together a sandbox that has no files, from names that a program gives, or adding to a live one."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from witbox_registry.errors import WitboxError
from witbox_registry.install.locking import build_sandbox, resolve_sandbox
from witbox_registry.install.ports import is_own_port
from witbox_registry.install.python import install_python
from witbox_registry.names import Name
from witbox_registry.progress import Progress
from witbox_registry.ranges import Range
from witbox_registry.sandbox.catalogue import ports
from witbox_registry.sandbox.contents import Contents
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.linker import Linker
from witbox_registry.sandbox.lock import Lock
from witbox_registry.sandbox.plan import Plan, make_plan
from witbox_registry.sandbox.sources import Sources


def compose(description: Description, named: Mapping[Name, Range], progress: Progress) -> Contents:
    """Fetch or build the named packages. A sandbox among them is extended."""
    with Sources(progress=progress) as sources:
        contents, names = _resolve(description, named, sources)
    contents = build_sandbox(contents, Lock(), progress=progress)
    return _with_consent(contents, _consented(contents, names, progress))


def extend(plan: Plan, extra: Description, named: Mapping[Name, Range], progress: Progress) -> Plan:
    """Add the named packages, and the Python requirements and grants of `extra`, changing nothing else."""
    old = plan.contents
    pinned = {locked.name for locked in old.lock.packages.values()}
    for name in pinned & extra.grants.keys():
        raise WitboxError(
            f"{name} is already in the sandbox, and its grants cannot change while that is open."
        )
    with _sources_of(old, progress) as sources:
        new, names = _resolve(replace(extra, standard=False), named, sources)
    merged = build_sandbox(_merged(old, new), old.lock, progress=progress)
    for pin in set(old.lock.wheels) - set(merged.lock.wheels):
        raise WitboxError(
            f"That takes another version of {pin.name}, and the sandbox is open with {pin.version}."
        )
    added = replace(merged, lock=replace(merged.lock, packages=new.lock.packages))
    merged = _with_consent(merged, _consented(added, names, progress) - pinned)

    linker = Linker(merged.lock.packages, merged.packages, merged.description.links, plan.provided)
    linker.link(reuse=False)
    links = linker.links | {key: locked.links for key, locked in old.lock.packages.items()}
    site = install_python(merged.lock, merged.packages, progress=progress)
    extended = make_plan(
        replace(merged, lock=merged.lock.with_links(links), linked=True), plan.provided, site
    )
    return _with_old_packages(extended, plan)


def _resolve(
    description: Description, named: Mapping[Name, Range], sources: Sources
) -> tuple[Contents, set[Name]]:
    """Gives the packages' full names too."""
    named = {sources.full_name(name): allowed for name, allowed in named.items()}
    sandboxes = {name: allowed for name, allowed in named.items() if sources.is_sandbox(name)}
    packages = {name: allowed for name, allowed in named.items() if name not in sandboxes}
    description = replace(description, packages=packages)
    return resolve_sandbox(description, sources, list(sandboxes.items())), set(named)


def _consented(contents: Contents, named: Collection[Name], progress: Progress) -> set[Name]:
    """The ports of witbox's own that were named, or that such a port lists or extends."""
    wanted, consented = set(named), set()
    # Sandboxes come first, each before those that it extends.
    for key, locked in (contents.lock.extended() | dict(contents.lock.packages)).items():
        if locked.name not in wanted or locked.name not in ports():
            continue
        manifest = contents.packages[key].manifest
        if not is_own_port(locked, manifest):
            progress.notice(
                f"{key} was not built from this witbox's port, so it has only what `grants` gives."
            )
        elif locked.kind == "sandbox":
            base = Description.of_package(manifest)
            wanted.update(base.packages, (base.extends or ())[:1])
        else:
            consented.add(locked.name)
    return consented


def _with_consent(contents: Contents, names: set[Name]) -> Contents:
    description = contents.description
    return replace(contents, description=replace(description, consented=description.consented | names))


def _sources_of(contents: Contents, progress: Progress) -> Sources:
    sources = Sources(contents.lock, contents.description.indexes, progress=progress)
    for key, locked in contents.lock.packages.items():
        if locked.path:
            sources.folders[locked.name] = contents.packages[key], locked.path
        elif locked.digest is None and key in contents.packages:
            sources.held[locked.name] = contents.packages[key]
    return sources


def _merged(old: Contents, new: Contents) -> Contents:
    for (key, locked), base in zip(new.lock.extended().items(), new.bases, strict=True):
        only_packages = Description(extends=base.extends, packages=base.packages, python=base.python)
        if key not in old.lock.packages and base != only_packages:
            raise WitboxError(
                f"{locked.name} has settings of its own, such as grants or rules, which an open sandbox "
                "cannot take on. Name it when you open the sandbox."
            )
    packages = dict(old.lock.packages)
    for key, locked in new.lock.packages.items():
        for other in old.lock.packages.values():
            rival = (other.listed and locked.listed) or other.version.series == locked.version.series
            if other.name == locked.name and other.key != key and rival:
                raise WitboxError(f"That takes {key}, and the sandbox is open with {other.key}.")
        packages[key] = replace(
            packages.get(key, locked), listed=locked.listed or packages.get(key, locked).listed
        )
    indexes = dict(old.lock.indexes)
    for name, index in new.lock.indexes.items():
        while name in indexes and indexes[name].location != index.location:
            name += "-2"
        earlier = indexes.get(name, index)
        namespaces = tuple(sorted({*earlier.namespaces, *index.namespaces}))
        indexes[name] = replace(earlier, namespaces=namespaces, owners={**index.owners, **earlier.owners})
    description = replace(
        old.description,
        packages={**new.description.packages, **old.description.packages},
        grants={**old.description.grants, **new.description.grants},
        python=tuple(dict.fromkeys(old.description.python + new.description.python)),
    )
    lock = replace(old.lock, packages=packages, indexes=indexes)
    return replace(old, description=description, lock=lock, packages={**new.packages, **old.packages})


def _with_old_packages(extended: Plan, plan: Plan) -> Plan:
    """The host knows a package by its `Planned` object, so those that have not changed stay the same."""
    for command, planned in plan.commands.items():
        if (now := extended.commands.get(command)) is None or now.key != planned.key:
            raise WitboxError(
                f"That would replace the command {command}, which the sandbox has from {planned.name}."
            )
    packages = {
        key: plan.packages[key] if key in plan.packages and plan.packages[key].package == one.package else one
        for key, one in extended.packages.items()
    }
    return replace(
        extended,
        packages=packages,
        listed={name: packages[one.key] for name, one in extended.listed.items()},
        commands={name: packages[one.key] for name, one in extended.commands.items()},
        files=plan.files,
    )
