"""The prompt that tells a model what is in a sandbox. It names no host path and no secret's value."""

import os
from collections.abc import Iterator

from witbox._agents.toolkit import offers_shell
from witbox._setup import Setup, Target
from witbox._values.alternatives import Null
from witbox_registry.sandbox.plan import Mount, Planned

_MAX_SUMMARY = 200
_MAX_LISTED = 100
"""Functions. Past this many, a model finds the rest with --help."""


def instructions(setup: Setup, expose: str = "both") -> str:
    has_shell = offers_shell(setup, expose)
    sections = [
        _shell(setup) if has_shell else ["Your tools run in a sandbox, which has its own files."],
        # Some clients keep only the first 2,048 characters, and a model can list the commands itself.
        _limits(setup),
        _files(setup),
        _network(setup),
        _rules(setup),
        _commands(setup) if has_shell else [],
        _functions(setup) if has_shell else [],
        _installs(setup) if has_shell else [],
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _shell(setup: Setup) -> Iterator[str]:
    yield (
        f"You have a sandbox with a bash shell, which starts in {os.fsdecode(setup.directory)}. Files, "
        "variables, functions and the working directory last from one run to the next. There is no terminal"
        f"{'' if setup.installs else ', and nothing can be installed'}. "
        "Prefer one script that does several steps to several runs."
    )


def _installs(setup: Setup) -> Iterator[str]:
    packages = [entry for entry in setup.installs if not entry.startswith("python:")]
    projects = [entry.removeprefix("python:") for entry in setup.installs if entry.startswith("python:")]
    if packages:
        yield f"`witbox search WORDS` finds more, and `witbox install NAME` adds one of: {' '.join(packages)}"
    if projects:
        allowed = "any project that has a suitable wheel" if "*" in projects else " ".join(projects)
        yield f"`pip install NAME` adds a Python library, by name and version only. It may be: {allowed}"


def _commands(setup: Setup) -> Iterator[str]:
    names: dict[Planned, list[str]] = {}
    for name, package in sorted(setup.plan.commands.items()):
        if any(export.startswith("wasi:cli/run@") for export in package.package.world.exports):
            names.setdefault(package, []).append(name)
    if names:
        yield "Commands, besides the shell's builtins:"
    for package, commands in sorted(names.items(), key=lambda item: item[0].key):
        yield _item(" ".join(commands), package.package.manifest.description)
    if installers := sorted(filter(setup.catalog.is_installer, setup.catalog.names)):
        yield _item(" ".join(installers), "Install what is allowed" if setup.installs else "Denied here")
    if _has_python(setup):
        yield "`python` is 32-bit, so give numpy dtype='int64' for large integers. Its threads take turns."
    if wheels := setup.plan.lock.python_requires:
        yield f"`python` can also import: {', '.join(wheels)}."


def _has_python(setup: Setup) -> bool:
    return (python := setup.plan.commands.get("python")) is not None and str(python.name) == "std:python"


def _functions(setup: Setup) -> Iterator[str]:
    targets = list(setup.catalog.targets())
    if not targets:
        return
    yield (
        "Tools and functions are commands too. They take flags, --NAME@=FILE or --json '{...}', print text "
        "or JSON, and explain their types with --help:"
    )
    for owner, target in targets[:_MAX_LISTED]:
        yield _item(_usage(owner, target), target.signature.docs)
    if others := dict.fromkeys(owner for owner, _ in targets[_MAX_LISTED:]):
        yield f"- More are in: {' '.join(others)}"
    if _has_python(setup):
        yield (
            "In `python`: `from witbox_guest import tools`, then tools.TOOL.FUNCTION() or tools.FUNCTION(). "
            "They take arguments by position or name, and help() shows them. "
            "These calls return their result: do not await them."
        )


def _usage(owner: str, target: Target) -> str:
    signature = target.signature
    returns = "" if isinstance(signature.result, Null) else f" -> {signature.result.name}"
    return f"{owner} {signature.usage}{returns}" if target.package else f"{signature.usage}{returns}"


def _files(setup: Setup) -> Iterator[str]:
    if setup.mounts:
        yield "Mounted from outside:"
    for path, mount in sorted(setup.mounts.items()):
        yield f"- {path}: {_access(mount)}"
    if (shell := setup.plan.shell) and shell.grants.files != {"/": "write"}:
        allowed = ", ".join(f"{path}: {access}" for path, access in sorted(shell.grants.files.items()))
        yield f"The shell's access to files: {allowed or 'none'}."


def _access(mount: Mount) -> str:
    if mount.copy:
        return "writable, and your changes are reviewed before they apply"
    return "writable, and changes are real" if mount.write else "read-only"


def _network(setup: Setup) -> Iterator[str]:
    connected = [package for package in setup.plan.listed.values() if package.grants.http]
    if not any(package.grants.http for package in setup.plan.packages.values()):
        yield "There is no network."
    elif connected:
        yield "The network is HTTP only, and only for these:"
    for package in connected:
        names = [name for name, one in setup.plan.commands.items() if one is package]
        hosts = ("any host" if str(scope) == "*" else str(scope) for scope in package.grants.http)
        yield f"- {' '.join(names) or package.name}: {', '.join(hosts)}"
        for secret, scopes in package.grants.secrets.items():
            if secret in setup.secrets.placeholders:
                to = ", ".join(map(str, scopes))
                places = " or ".join(["headers", *setup.secrets.fields(secret).describe()])
                yield f"  ${secret} is a placeholder. It becomes the secret only in {places} sent to {to}."


def _rules(setup: Setup) -> Iterator[str]:
    if rulebook := setup.rulebook(None):
        ruled = [
            f"- {f'{owner} {target.signature.name}' if target.package else owner}: {rules}"
            for owner, target in setup.catalog.targets()
            if (rules := rulebook.describe(target.name))
        ]
        if ruled:
            yield from ["A call that breaks one of these rules is denied, with status 126:", *ruled]


def _limits(setup: Setup) -> Iterator[str]:
    limits = setup.limits
    fuel = "" if limits.fuel is None else f", about {limits.fuel:,} instructions"
    yield (
        f"Limits: {limits.timeout:g} s{fuel} and {_size(limits.output)} of output for each run, "
        f"{_size(limits.memory)} of memory, {_size(limits.disk)} of disk and {limits.processes} processes. "
        "A limit ends the run, and the sandbox stays usable."
    )


def _item(subject: str, docs: str) -> str:
    """A publisher's text stays on one short line."""
    summary = " ".join(docs.strip().partition("\n\n")[0].split())
    if len(summary) > _MAX_SUMMARY:
        summary = f"{summary[:_MAX_SUMMARY]}..."
    return f"- {subject}: {summary}" if summary else f"- {subject}"


def _size(size: int) -> str:
    for shift, unit in ((30, "GiB"), (20, "MiB"), (10, "KiB")):
        if size % (1 << shift) == 0:
            return f"{size >> shift} {unit}"
    return f"{size:,} bytes"
