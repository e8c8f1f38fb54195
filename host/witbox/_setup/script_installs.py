"""Deciding what a script's request to install means, and what authority the new packages get."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from witbox._errors import Denied
from witbox._setup.install_list import PYTHON, InstallList, project_name, split_package, split_requirement
from witbox_registry.errors import PackageNotFound, WitboxError
from witbox_registry.indexes.catalog import Listing, matches
from witbox_registry.names import Name
from witbox_registry.needs import Needs
from witbox_registry.sandbox import catalogue
from witbox_registry.sandbox.grants import capped
from witbox_registry.sandbox.plan import Plan, Planned
from witbox_registry.sandbox.python_ranges import PYPI


class Request(NamedTuple):
    """What a script asked for, less what the sandbox already has."""

    packages: list[str]
    python: list[str]


def read_request(words: Sequence[str], allowed: InstallList, plan: Plan) -> Request:
    """Check each word against the list. A Python requirement starts with `python:`.

    Raises:
        Denied: A word is not a plain name, or is not on the list.
        WitboxError: A bare name means no package, or several.
    """
    request = Request([], [])
    for word in words:
        if word.startswith(f"{PYTHON}:"):
            request.python.extend(_read_requirement(word.removeprefix(f"{PYTHON}:"), allowed, plan))
        else:
            request.packages.extend(_read_package(word, allowed, plan))
    return request


def search(words: Sequence[str], allowed: InstallList) -> list[Listing]:
    """Find what the list allows. The words are matched here, so that no index hears what a script says."""
    return [listing for _, listing in matches(_on_offer(allowed), words)]


def new_packages(before: Plan, after: Plan) -> list[Planned]:
    return [package for key, package in after.packages.items() if key not in before.packages]


def granted_and_wanted(package: Planned, plan: Plan) -> tuple[Needs, Needs]:
    """Give what a newly installed package gets without approval, and what it would get with it.

    A port of witbox's own has its grants from the plan. Any other gets the files that the script has.
    """
    wanted = capped(package.package.manifest.needs, package.name, plan.contents.description.ceilings)
    scripts_files = Needs(files=plan.shell.grants.files if plan.shell else {})
    return package.grants | (wanted & scripts_files), wanted


def with_grants(plan: Plan, grants: Mapping[str, Needs]) -> Plan:
    """Replace the grants of the packages that have these keys."""
    packages = {
        key: replace(one, grants=grants[key]) if key in grants else one for key, one in plan.packages.items()
    }
    return replace(
        plan,
        packages=packages,
        listed={name: packages[one.key] for name, one in plan.listed.items()},
        commands={name: packages[one.key] for name, one in plan.commands.items()},
    )


def added_size(before: Plan, after: Plan) -> int:
    """Give the bytes of the components and Python libraries that `after` adds."""
    components = {one.package for one in after.packages.values()} - {
        one.package for one in before.packages.values()
    }
    libraries = sum(
        _folder_size(mount.path) - (_folder_size(old.path) if (old := before.mounts.get(start)) else 0)
        for start, mount in after.mounts.items()
        if mount != before.mounts.get(start)
    )
    return sum(package.size for package in components) + libraries


def hint_for_command(command: str, allowed: InstallList) -> str | None:
    """Give the line that says how to get a missing command, if the catalogue has it."""
    port = catalogue.port_for_command(command) if split_package(command) == (None, command, "") else None
    if port is None:
        return None
    if allowed.allows_package(port):
        return f"Install it with: witbox install {port}"
    return f"The sandbox's owner can add it with: witbox install {port}"


def hint_for_module(module: str, allowed: InstallList) -> str | None:
    """Give the line that says how to get a missing Python module, if the catalogue or the list has it."""
    top = project_name(module.partition(".")[0])
    project = catalogue.requirement_for_module(module) or (top if f"{PYTHON}:{top}" in allowed else None)
    if project is None:
        return None
    if allowed.allows_project(project):
        return f"Install it with: pip install {project}"
    return f'The sandbox\'s owner can add it with: [python] requires = ["{project}"]'


def _read_requirement(word: str, allowed: InstallList, plan: Plan) -> list[str]:
    if (parts := split_requirement(word)) is None:
        raise _not_a_name(word)
    project, versions = parts
    if _has_project(plan, project, versions):
        return []
    if not allowed.allows_project(project):
        raise _not_listed(f"{PYTHON}:{project}", allowed)
    return [project + versions]


def _has_project(plan: Plan, project: str, versions: str) -> bool:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        wanted = SpecifierSet(versions, prereleases=True)
    except InvalidSpecifier:
        raise WitboxError(f"{versions} is not a range of versions. Write one such as >=1.2.") from None
    return any(project_name(one.name) == project and str(one.version) in wanted for one in plan.lock.wheels)


def _read_package(word: str, allowed: InstallList, plan: Plan) -> list[str]:
    if (parts := split_package(word)) is None:
        raise _not_a_name(word)
    namespace, short, versions = parts
    if not versions and (word in plan.listed or word in plan.commands):
        return []
    name = Name.parse(f"{namespace}:{short}") if namespace else _resolve(short, allowed)
    if not allowed.allows_package(name):
        raise _not_listed(str(name), allowed)
    if str(name) not in allowed and name.namespace == PYPI and catalogue.is_built_in(name.namespace):
        raise Denied(
            f"{name} would be built from source, so the sandbox's `installs` list must name it in full."
        )
    return [f"{name}{versions}"]


def _resolve(short: str, allowed: InstallList) -> Name:
    """Give the one package on the list that a bare name can mean."""
    port = catalogue.port_for_command(short)
    names = {Name(namespace, short) for namespace in allowed.namespaces} | ({port} if port else set())
    if not (candidates := set(filter(allowed.allows_package, names))):
        raise _not_listed(short, allowed)
    choices = sorted(candidates & {listing.name for listing in _on_offer(allowed)})
    if len(choices) > 1:
        raise WitboxError(f"{short} could be {' or '.join(map(str, choices))}. Give its full name.")
    if choices:
        return choices[0]
    if port and not allowed.allows_package(port):
        raise _not_listed(str(port), allowed)
    raise PackageNotFound(f"There is no package named {short}. Look with `witbox search`.")


def _on_offer(allowed: InstallList) -> list[Listing]:
    if not allowed.namespaces:
        return []
    from witbox_registry.install.browse import search_indexes

    hits, failures = search_indexes([])
    if failures:
        raise failures[0]
    return [hit.listing for hit in hits if hit.bound and allowed.allows_package(hit.listing.name)]


def _folder_size(folder: os.PathLike[str]) -> int:
    return sum(
        os.lstat(os.path.join(parent, name)).st_size for parent, _, names in os.walk(folder) for name in names
    )


def _not_a_name(word: str) -> Denied:
    return Denied(
        f"A script may install only by name and version, and {word[:100]!r} is not that. "
        "It cannot choose a URL, a path, an index, extras or a flag."
    )


def _not_listed(name: str, allowed: InstallList) -> Denied:
    has = f"which has only {', '.join(allowed)}" if allowed else "which is empty"
    return Denied(f"A script may not install {name}: that is not on the sandbox's `installs` list, {has}.")
