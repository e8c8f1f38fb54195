"""Writing a witbox.toml for a Python project that already exists."""

import os
import re
from pathlib import Path
from typing import Any

import tomlkit
from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion
from packaging.version import Version as PythonVersion

from witbox_registry.atomic import write_atomically
from witbox_registry.build.python.project import PROJECT_FILE, Project, read_project
from witbox_registry.build.sources import source_files
from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import PACKAGE_FILE
from witbox_registry.names import RESERVED_NAMESPACES, Name, parse_command, quoted
from witbox_registry.progress import Progress

_FIRST_VERSION = "0.1.0"
_DECORATED = re.compile(rb"(?m)^@(\w+\.)?(tool|command)\s*$")
_NEEDS = """
# It can reach nothing until it asks. Uncomment what it uses:
# [needs]
# files = "write"
# http = ["api.example.com"]
# spawn = ["git"]
"""


def adopt_project(folder: Path, name: Name, progress: Progress) -> Path:
    """Return the new file. Nothing else in the folder is changed, and none of its code is run."""
    path = folder / PACKAGE_FILE
    if name.namespace in RESERVED_NAMESPACES:
        raise WitboxError(f"The namespace {name.namespace} is reserved. Use one of your own, such as acme.")
    if os.path.lexists(path):
        raise WitboxError(f"{path} already exists. Edit it, or move it away.")
    if not (project := read_project(folder)):
        raise WitboxError(
            f"{folder} has no {PROJECT_FILE} with a [project] table. Add one that has the project's name, "
            "dependencies and scripts, or start a package with `witbox new`."
        )
    for key in sorted({"dependencies", "scripts"} & {*project.fields.get("dynamic", []).each(str)}):
        progress.notice(f"The project's {key} are dynamic, so {PACKAGE_FILE} lacks them. Add them to it.")
    tables = {"package": _package_table(project, name), "build": _build_table(project, folder)}
    written = {
        title: {key: value for key, value in table.items() if value} for title, table in tables.items()
    }
    write_atomically(path, (tomlkit.dumps(written) + _NEEDS).encode())
    return path


def _package_table(project: Project, name: Name) -> dict[str, Any]:
    fields = project.fields
    licence = fields.get("license", "")
    return {
        "name": str(name),
        "version": fields.optional("version", _semantic) or _FIRST_VERSION,
        "description": fields.get("description", "").text(1000),
        "license": licence.text(200) if isinstance(licence.value, str) else "",
        "commands": list(fields.get("scripts", {}).keyed(parse_command)),
    }


def _build_table(project: Project, folder: Path) -> dict[str, Any]:
    sources = {name: path for name, path in source_files(folder).items() if name.endswith(".py")}
    entry_points = list(dict.fromkeys(project.scripts.values()))
    if entry_points:
        module = entry_points[0] if len(entry_points) == 1 else f"{project.name}:*"
        tops = {entry_point.partition(":")[0].partition(".")[0] for entry_point in entry_points}
    else:
        module = _module_with_tools(sources)
        tops = {module.partition(".")[0]}
    roots = {_root_of(top, sources) for top in {*tops, project.name.replace("-", "_")}}
    return {
        "module": module,
        "paths": sorted(roots - {""}),
        "requires": _requirements(project.fields.get("dependencies", [])),
    }


def _root_of(top: str, sources: dict[str, Path]) -> str:
    """The folder, such as `src`, that a top-level module is in. Empty for the project's own, or for none."""
    inside = (f"{top}/", f"{top}.py")
    if any(name in (f"{top}/__init__.py", f"{top}.py") for name in sources):
        return ""
    roots = {name.partition("/")[0] for name in sources if name.partition("/")[2].startswith(inside)}
    return "src" if "src" in roots else min(roots - {"build", "docs", "tests", top}, default="")


def _module_with_tools(sources: dict[str, Path]) -> str:
    """The outermost, since the build follows its imports to the others."""
    found = [
        name.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        for name, path in sources.items()
        if not name.startswith(("build/", "tests/"))
        and b"witbox_guest" in (source := path.read_bytes())
        and _DECORATED.search(source)
    ]
    if not found:
        raise WitboxError(
            f"The project has nothing to run. List a script under [project.scripts] in {PROJECT_FILE}, "
            "or put witbox_guest's @tool above a function."
        )
    return min(found, key=lambda module: (module.count("."), module))


def _requirements(dependencies: Entry) -> list[str]:
    """Without witbox itself, which a project lists for the sake of `witbox_guest`."""
    return [str(each) for each in dependencies.each(_requirement) if each.name.lower() != "witbox"]


def _requirement(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise WitboxError(f"{quoted(text)} is not a requirement. Write one such as httpx>=0.28.") from None


def _semantic(text: str) -> str:
    """`1.2` becomes `1.2.0`, and `2.0rc1` becomes `2.0.0-rc.1`."""
    try:
        version = PythonVersion(text)
    except InvalidVersion:
        raise WitboxError(f"{quoted(text)} is not a version. Write one such as 1.0.0.") from None
    stages = [*(version.pre or ()), *(("dev", version.dev) if version.is_devrelease else ())]
    return f"{version.major}.{version.minor}.{version.micro}-{'.'.join(map(str, stages))}".removesuffix("-")
