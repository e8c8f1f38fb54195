"""What a recipe compiles: extension modules, shared libraries and static libraries."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from witbox_registry.document import Entry, Fields
from witbox_registry.errors import WitboxError
from witbox_registry.native.sources import relative_path

EXTENSION_SUFFIX = ".cpython-314-wasm32-wasi.so"

Kind = Literal["modules", "shared", "static"]
KINDS: tuple[Kind, ...] = ("modules", "shared", "static")


@dataclass(frozen=True)
class Target:
    kind: Kind
    name: str
    sources: tuple[str, ...]
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    exports: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()

    @classmethod
    def read(cls, kind: Kind, name: str, entry: Entry) -> "Target":
        linking = () if kind == "static" else ("libraries", "exports", "needs")
        fields = entry.fields("sources", "exclude", "include", "flags", *linking)
        return cls(
            kind,
            name,
            sources=fields["sources"].each(relative_path),
            exclude=fields.get("exclude", []).each(str),
            include=fields.get("include", []).each(relative_path),
            flags=fields.get("flags", []).each(str),
            libraries=fields.get("libraries", []).each(relative_path),
            exports=fields.get("exports", []).each(str),
            needs=fields.get("needs", []).each(str),
        )

    @property
    def file_name(self) -> str:
        """Its path under `build/`, and in the wheel."""
        return self.name.replace(".", "/") + EXTENSION_SUFFIX if self.kind == "modules" else self.name

    def source_files(self, folder: Path) -> list[str]:
        found = [path for pattern in self.sources for path in matching(folder, pattern)]
        return [str(path.relative_to(folder)) for path in found if not any(map(path.match, self.exclude))]


def read_targets(fields: Fields) -> tuple[Target, ...]:
    return tuple(
        Target.read(kind, name, entry)
        for kind in KINDS
        for name, entry in fields.get(kind, {}).keyed(relative_path).items()
    )


def matching(folder: Path, pattern: str) -> list[Path]:
    if found := sorted(folder.glob(pattern)):
        return found
    raise WitboxError(f"The recipe names {pattern}, but there is no such file in {folder}.")
