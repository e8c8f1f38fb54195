"""The first files of a new package."""

import os
import shutil
from pathlib import Path

from witbox_registry.build.starters import PYTHON_BUILD, Language, starter
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.manifest import PACKAGE_FILE, Kind
from witbox_registry.names import RESERVED_NAMESPACES, Name
from witbox_registry.progress import QUIET, Progress
from witbox_registry.ranges import ANY, Range, parse_requirement
from witbox_registry.wit.syntax import ItemName, PackageName, escaped

_INTERFACE = """\
// The package gets its version from witbox.toml.
package {package};

/// Greeting people.
interface greeter {{
    /// Greet someone.
    greet: func(name: string) -> string;
}}
"""

_SANDBOX = """\
# Others build on this with `extends`. Add to it with `witbox install`, run in this folder.
[sandbox]
standard = true
"""

_WORLD = """\
package {package};

world {world} {{
    export {interface};
}}
"""


def create_package(
    name: Name,
    parent: Path,
    kind: Kind | None = None,
    implements: str | None = None,
    progress: Progress = QUIET,
    language: Language = "python",
) -> Path:
    """Write a package that builds as it stands, and return its folder."""
    folder = parent / name.short
    if name.namespace in RESERVED_NAMESPACES:
        raise WitboxError(f"The namespace {name.namespace} is reserved. Use one of your own, such as acme.")
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise WitboxError(f"{folder} already exists. Choose another name, or move it away.")
    if implements and kind not in (None, "tool"):
        raise WitboxError(f"--implements starts a tool, not a package of the kind {kind}. Leave out --kind.")
    if implements and language != "python":
        raise WitboxError("--implements starts a tool in Python. Leave out --language.")
    files = _provider(name, implements, progress) if implements else _starter(name, kind, language)
    draft = parent / f".{name.short}.{os.urandom(6).hex()}.tmp"
    try:
        for path, text in {".gitignore": "dist/\n", **files}.items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_text(text, encoding="utf-8")
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder


def _package_table(name: Name, description: str, kind: Kind | None = None) -> str:
    kind_line = f'kind = "{kind}"\n' if kind else ""
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\n{kind_line}description = "{description}"\n'


def _starter(name: Name, kind: Kind | None, language: Language) -> dict[str, str]:
    match kind, language:
        case "interface", "python":
            table = _package_table(name, "An interface for greeting people", kind)
            wit = _INTERFACE.format(package=PackageName(name.namespace, name.short).source)
            return {PACKAGE_FILE: f'{table}\n[build]\nwit = "wit"\n', f"wit/{name.short}.wit": wit}
        case "sandbox", "python":
            return {
                PACKAGE_FILE: _package_table(name, "A sandbox to build on", kind),
                "sandbox.toml": _SANDBOX,
            }
    tables, files = starter(name, language, kind)
    return {PACKAGE_FILE: f"{_package_table(name, 'Greet someone')}\n{tables}", **files}


def _provider(name: Name, implements: str, progress: Progress) -> dict[str, str]:
    from witbox_registry.build.dependencies import Dependencies, fetch_dependencies
    from witbox_registry.build.python.stubs import implementation_stub
    from witbox_registry.wit.library import Library

    path, at, version = implements.partition("@")
    package_text, _, wanted = path.partition("/")
    dependency, allowed = parse_requirement(package_text + at + version)
    if dependency == name:
        raise WitboxError(f"{name} is the interface's own name. Give the package that implements it another.")
    package = fetch_dependencies({dependency: allowed or ANY}, progress)[dependency]
    wit = Dependencies()
    wit.add_package(package)
    library = Library(wit.sources())
    offered = {
        interface: ItemName(known.name, interface)
        for known in reversed(library.packages.values())
        for interface in known.interfaces
        if (known.name.namespace, known.name.name) == (dependency.namespace, dependency.short)
    }
    with_functions = [key for key, each in offered.items() if library.interface(each).functions]
    interface = offered.get(wanted or (with_functions[0] if len(with_functions) == 1 else ""))
    if interface is None:
        problem = (
            f"has no interface {wanted}.{did_you_mean(wanted, offered)}"
            if wanted
            else "is not one interface."
        )
        choices = ", ".join(f"{dependency}/{key}" for key in offered) or "none"
        raise WitboxError(f"{package.manifest.key} {problem} Its interfaces: {choices}.")
    tables = [
        _package_table(name, f"Implements {dependency}/{interface.name}"),
        f'[dependencies]\n"{dependency}" = "{Range.compatible_with(package.manifest.version)}"\n',
        f'{PYTHON_BUILD}wit = "wit"\n',
    ]
    own = PackageName(name.namespace, name.short).source
    return {
        PACKAGE_FILE: "\n".join(tables),
        "wit/world.wit": _WORLD.format(package=own, world=escaped(name.short), interface=interface.source),
        "app.py": implementation_stub(interface, library),
    }
