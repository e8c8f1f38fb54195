"""The [build] table of witbox.toml."""

import glob
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from witbox_registry.document import Fields
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import PackageFile, existing_path
from witbox_registry.names import quoted

Method: TypeAlias = Literal["python", "script", "c", "wasm", "interface", "sandbox"]

_KEYS: dict[Method, tuple[str, ...]] = {
    "python": ("module", "requires", "paths", "stdlib", "wit", "world"),
    "script": ("script",),
    "c": ("c", "flags", "paths"),
    "wasm": ("wasm", "command", "paths", "wit", "world"),
    "interface": ("wit",),
    "sandbox": (),
}
_DESCRIPTIONS: dict[Method, str] = {
    "python": "a package that is built from Python",
    "script": "a package that has `script`",
    "c": "a package that has `c`",
    "wasm": "a package that has `wasm`",
    "interface": "an interface package",
    "sandbox": "a sandbox package",
}


@dataclass(frozen=True)
class Settings:
    method: Method
    module: str
    requires: tuple[str, ...]
    paths: tuple[Path, ...]
    whole_library: bool
    bare_library: bool
    """Whether to leave the standard library as WASI has it, without witbox's additions."""
    wit: Path | None
    world: str | None
    wasm: Path | None
    command: tuple[str, ...]
    files: tuple[Path, ...]
    """The script, or the C files."""
    flags: tuple[str, ...]


def read_settings(package: PackageFile) -> Settings:
    folder = package.folder
    fields = package.build.fields(*dict.fromkeys(key for keys in _KEYS.values() for key in keys))
    if "command" in fields and "wasm" not in fields:
        raise fields["command"].error('name the file that it makes, as in wasm = "out.wasm".')
    method = _method(package, fields)
    for key, entry in package.build.table().items():
        if key not in _KEYS[method]:
            raise entry.error(f"this has no meaning for {_DESCRIPTIONS[method]}. Remove it.")
    wit = fields.optional("wit", lambda text: existing_path(folder, text))
    if wit is None and (method == "interface" or "world" in fields):
        wit = fields.get("wit", "wit").parsed(lambda text: existing_path(folder, text))
    elif wit is None and "command" in fields and (folder / "wit").is_dir():
        wit = (folder / "wit").resolve()
    if "command" in fields and not fields["command"].elements():
        raise fields["command"].error("this is empty. List the program and its arguments.")
    library = fields.get("stdlib", "imported").choice("imported", "all", "bare")
    return Settings(
        method=method,
        module=fields.get("module", "app").parsed(_module_name),
        requires=fields.get("requires", []).each(str),
        paths=fields.get("paths", []).each(lambda text: existing_path(folder, text)),
        whole_library=library == "all",
        bare_library=library == "bare",
        wit=wit,
        world=fields.optional("world", str),
        wasm=fields.optional("wasm", lambda text: (folder / _without_nul(text)).resolve()),
        command=fields.get("command", []).each(_without_nul),
        files=_named_files(folder, fields),
        flags=fields.get("flags", []).each(_without_nul),
    )


def output_path(package: PackageFile) -> Path:
    return package.folder / "dist" / f"{package.manifest.name.short}-{package.manifest.version}.wasm"


def _method(package: PackageFile, fields: Fields) -> Method:
    if "wasm" in fields and package.kind != "sandbox":
        return "wasm"
    if package.kind == "interface" or package.kind == "sandbox":
        return package.kind
    if "script" in fields:
        return "script"
    if "c" in fields:
        return "c"
    has_code = "module" in fields or any((package.folder / name).exists() for name in ("app.py", "app"))
    return "interface" if package.kind is None and "wit" in fields and not has_code else "python"


def _named_files(folder: Path, fields: Fields) -> tuple[Path, ...]:
    if "script" in fields:
        return (fields["script"].parsed(lambda text: _existing_file(folder, text)),)
    if "c" in fields and not fields["c"].elements():
        raise fields["c"].error('this is empty. List the files to compile, as in c = ["main.c"].')
    groups = fields.get("c", []).each(lambda pattern: _c_files(folder, pattern))
    return tuple(dict.fromkeys(path for group in groups for path in group))


def _existing_file(folder: Path, text: str) -> Path:
    if not (path := existing_path(folder, text)).is_file():
        raise WitboxError(f"{quoted(text)} is not a file.")
    return path


def _c_files(folder: Path, pattern: str) -> list[Path]:
    if not pattern.endswith(".c"):
        raise WitboxError(f'{quoted(pattern)} is not a C file. Write a name or a pattern, such as "src/*.c".')
    names = sorted(glob.glob(_without_nul(pattern), root_dir=folder, recursive=True))
    return [_existing_file(folder, name) for name in names or [pattern]]


def _module_name(text: str) -> str:
    """A module, an entry point such as `pkg.cli:main`, or `PROJECT:*` for a requirement's console scripts."""
    if re.fullmatch(r"[\w.-]+:\*", text):
        return text
    if all(part.isidentifier() for part in text.replace(":", ".", 1).split(".")) and not text.endswith(".py"):
        return text
    raise WitboxError(f'{quoted(text)} is not a module\'s name. For app.py, write "app".')


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise WitboxError("this has a NUL character. Remove it.")
    return text
