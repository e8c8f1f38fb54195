"""Making a command out of functions that are written as console scripts are: `package.cli:main`."""

import ast
import sys
from collections.abc import Sequence

from packaging.utils import canonicalize_name

from witbox_registry.build.python.modules import Program, top_level
from witbox_registry.build.python.project import read_project
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import PackageFile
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


def commands_module(module: str, package: PackageFile, wheels: Sequence[Wheel], program: Program) -> bytes:
    """Its source, for a `[build] module` that is one entry point, or `PROJECT:*` for all of a project's."""
    project, _, function = module.partition(":")
    entry_points = _scripts_of(project, package, wheels) if function == "*" else {"": module}
    imports = []
    for entry_point in entry_points.values():
        name = entry_point.partition(":")[0]
        if not program.has(name) and name.partition(".")[0] not in sys.stdlib_module_names:
            raise WitboxError(
                f"{entry_point} is in the module {name}, which is neither in the package nor in a "
                'requirement. For a src layout, set [build] paths = ["src"]. For a module from PyPI, '
                "list its project in [build] requires."
            )
        found = program.module(name)
        if found and _takes_arguments_early(found.tree):
            imports.append(f"lambda: __import__({name!r})  # Only so that the build sees it.")
        else:
            imports += [f"__import__({name!r})", f"resolve_name({entry_point!r})"]
    return _SOURCE.format(entry_points=entry_points, imports="\n".join(imports)).encode()


def _scripts_of(project: str, package: PackageFile, wheels: Sequence[Wheel]) -> dict[str, str]:
    """The project is a requirement, or the one whose pyproject.toml is in the package's folder."""
    commands, name = package.manifest.commands, canonicalize_name(project)
    if wheel := next((wheel for wheel in wheels if wheel.name == name), None):
        scripts, label = wheel.scripts, f"{wheel.name} {wheel.version}"
    elif (own := read_project(package.folder)) and own.name == name:
        scripts, label = own.scripts, own.name
    else:
        raise WitboxError(f"[build] module names the scripts of {project}. List it in [build] requires.")
    if not scripts:
        raise WitboxError(f"{label} has no console scripts. Name a function instead.")
    if unknown := [command for command in commands if command not in scripts and len(commands) > 1]:
        raise WitboxError(f"{name} has no script {unknown[0]}. It has {', '.join(scripts)}.")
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
