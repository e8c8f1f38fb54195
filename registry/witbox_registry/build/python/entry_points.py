"""Making a command out of functions that are written as console scripts are: `package.cli:main`."""

import ast
from collections.abc import Sequence

from packaging.utils import canonicalize_name

from witbox_registry.build.python.modules import Program, top_level
from witbox_registry.errors import WitboxError
from witbox_registry.wheels.wheel import Wheel

MODULE = "_witbox_commands"

_SOURCE = """
import sys
from pkgutil import resolve_name

from witbox_guest import command

ENTRY_POINTS = {entry_points!r}
{imports}


@command
def main(argv):
    name = argv[0].rpartition("/")[2]
    sys.exit(resolve_name(ENTRY_POINTS.get(name) or next(iter(ENTRY_POINTS.values())))())
"""


def commands_module(module: str, commands: Sequence[str], wheels: Sequence[Wheel], program: Program) -> bytes:
    """Its source, for a `[build] module` that is one entry point, or `PROJECT:*` for all of a project's."""
    project, _, function = module.partition(":")
    entry_points = _scripts_of(project, commands, wheels) if function == "*" else {"": module}
    imports = []
    for entry_point in entry_points.values():
        name = entry_point.partition(":")[0]
        found = program.module(name)
        if found and _takes_arguments_early(found.tree):
            imports.append(f"lambda: __import__({name!r})  # Only so that the build sees it.")
        else:
            imports += [f"__import__({name!r})", f"resolve_name({entry_point!r})"]
    return _SOURCE.format(entry_points=entry_points, imports="\n".join(imports)).encode()


def _scripts_of(project: str, commands: Sequence[str], wheels: Sequence[Wheel]) -> dict[str, str]:
    wheel = next((wheel for wheel in wheels if wheel.name == canonicalize_name(project)), None)
    if wheel is None:
        raise WitboxError(f"[build] module names the scripts of {project}. List it in [build] requires.")
    scripts = wheel.scripts
    if not scripts:
        raise WitboxError(f"{wheel.name} {wheel.version} has no console scripts. Name a function instead.")
    if unknown := [command for command in commands if command not in scripts and len(commands) > 1]:
        raise WitboxError(f"{wheel.name} has no script {unknown[0]}. It has {', '.join(scripts)}.")
    return {command: scripts[command] for command in commands if command in scripts} or scripts


def _takes_arguments_early(tree: ast.Module) -> bool:
    """Whether importing it reads `sys.argv`, as `def main(args=sys.argv[1:])` does. The build has none."""
    evaluated = (node.args if isinstance(node, ast.FunctionDef) else node for node in top_level(tree.body))
    return any(
        isinstance(node, ast.Attribute) and node.attr == "argv"
        for part in evaluated
        if not isinstance(part, ast.ClassDef)
        for node in ast.walk(part)
    )
