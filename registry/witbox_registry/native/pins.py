"""Reading components/toolchain, which pins the tools, flags and support code that all recipes share."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from witbox_registry.document import read_toml
from witbox_registry.home import COMPONENTS
from witbox_registry.names import Digest
from witbox_registry.native.sources import Source
from witbox_registry.native.targets import Target, read_targets
from witbox_registry.native.tools import Tool

FOLDER = COMPONENTS / "toolchain"


@dataclass(frozen=True)
class Pins:
    tools: Mapping[str, Tool]
    python: Source
    flags: Mapping[str, tuple[str, ...]]
    libraries: tuple[Target, ...]
    digest: Digest


@cache
def pins() -> Pins:
    whole = read_toml(FOLDER / "toolchain.toml")
    fields = whole.fields("revision", "tools", "python", "flags", "static")
    files = {name: Digest.of(path.read_bytes()).hex for name, path in own_files(FOLDER).items()}
    return Pins(
        tools={name: Tool.read(name, entry) for name, entry in fields["tools"].table().items()},
        python=Source.read(fields["python"]),
        flags={name: entry.each(str) for name, entry in fields["flags"].table().items()},
        libraries=read_targets(fields),
        digest=Digest.of(json.dumps([whole.value, files], sort_keys=True).encode()),
    )


def own_files(folder: Path) -> dict[str, Path]:
    """The files beside a recipe's or the toolchain's TOML, less what editors and Python leave there."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        str(name): folder / name
        for name in names
        if name.name not in ("recipe.toml", "toolchain.toml")
        and not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }
