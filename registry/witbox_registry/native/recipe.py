"""Reading recipes. Nothing is downloaded or built here."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from witbox_registry.document import Entry, read_toml
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.home import COMPONENTS
from witbox_registry.names import Digest, quoted
from witbox_registry.native.edits import Edit
from witbox_registry.native.pins import own_files, pins
from witbox_registry.native.sources import Source, relative_path
from witbox_registry.native.targets import KINDS, Target, read_targets

FORMAT = 1
TAG = "cp314-cp314-wasi_0_0_0_wasm32"

_KEYS = (
    *("format", "name", "version", "license", "license-files", "requires", "on-pypi", "seconds"),
    *("exceptions", "sources", "edits", "files", "exclude", "meson", *KINDS),
)


@dataclass(frozen=True)
class Meson:
    source: str
    options: tuple[str, ...]
    program: str | None
    """The project's own meson.py, if it has one."""
    cython_include: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Recipe:
    name: str
    version: str
    requires: tuple[str, ...]
    """The wheel's Requires-Dist."""
    on_pypi: bool
    """If false, the name is witbox's own, and must never be looked up on PyPI."""
    seconds: int
    """Roughly how long it takes to build on two cores."""
    digest: Digest
    """Of all that decides the wheel: the recipe, its files, its sources and the toolchain."""
    folder: Path
    license: str
    license_files: tuple[str, ...]
    exceptions: bool
    sources: Mapping[str, "Source | Recipe"]
    edits: tuple[Edit, ...]
    files: Mapping[str, str]
    exclude: tuple[str, ...]
    targets: tuple[Target, ...]
    meson: Meson | None

    @property
    def stem(self) -> str:
        return f"{self.name.replace('-', '_')}-{self.version}"

    @property
    def wheel_name(self) -> str:
        return f"{self.stem}-{TAG}.whl"

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


@cache
def recipes() -> Mapping[str, Recipe]:
    """The recipes that ship with witbox, by normalised name."""
    found = map(read_recipe, sorted(path.parent for path in COMPONENTS.glob("recipes/*/recipe.toml")))
    return {recipe.name: recipe for recipe in found}


def read_recipe(folder: Path, users: tuple[Path, ...] = ()) -> Recipe:
    """Read `folder/recipe.toml`. `users` are the recipes being read that have this one as a source."""
    whole = read_toml(folder / "recipe.toml")
    whole.check_format(FORMAT)
    fields = whole.fields(*_KEYS)
    sources = {
        key: _source(entry, folder, users) for key, entry in fields.get("sources", {}).keyed(_key).items()
    }
    targets = read_targets(fields)
    meson = _meson(fields["meson"]) if "meson" in fields else None
    if meson and targets:
        raise whole.error("a recipe with [meson] can't have targets of its own. Keep one kind.")
    return Recipe(
        name=fields["name"].parsed(_name),
        version=fields["version"].parsed(_version),
        requires=fields.get("requires", []).each(str),
        on_pypi=fields.get("on-pypi", True).boolean(),
        seconds=fields.get("seconds", 10).integer(),
        folder=folder,
        license=fields["license"].text(),
        license_files=fields.get("license-files", []).each(relative_path),
        exceptions=fields.get("exceptions", False).boolean(),
        sources=sources,
        edits=tuple(map(Edit.read, fields.get("edits", []).elements())),
        files={
            place: entry.parsed(relative_path)
            for place, entry in fields.get("files", {}).keyed(relative_path).items()
        },
        exclude=fields.get("exclude", []).each(str),
        targets=targets,
        meson=meson,
        digest=_digest(whole, folder, sources),
    )


def _digest(whole: Entry, folder: Path, sources: Mapping[str, Source | Recipe]) -> Digest:
    """It covers what the TOML says and not how, so a new comment or estimate costs no build."""
    inputs = [
        {key: value for key, value in whole.value.items() if key != "seconds"},
        {name: Digest.of(path.read_bytes()).hex for name, path in own_files(folder).items()},
        {key: source.digest.hex for key, source in sources.items()},
        pins().digest.hex,
    ]
    return Digest.of(json.dumps(inputs, sort_keys=True).encode())


def _source(entry: Entry, folder: Path, users: tuple[Path, ...]) -> Source | Recipe:
    if "recipe" not in entry.open_fields():
        return Source.read(entry)
    name = entry.fields("recipe")["recipe"].parsed(relative_path)
    other = folder.parent / name
    if not (other / "recipe.toml").is_file():
        known = [path.parent.name for path in folder.parent.glob("*/recipe.toml")]
        raise entry.error(f"there is no recipe in the folder {quoted(name)}.{did_you_mean(name, known)}")
    if other in (*users, folder):
        raise entry.error(f"the recipe {name} would be built from itself.")
    return read_recipe(other, (*users, folder))


def _meson(entry: Entry) -> Meson:
    fields = entry.fields("source", "options", "program", "cython-include")
    return Meson(
        source=fields["source"].parsed(relative_path),
        options=fields.get("options", []).each(str),
        program=fields.optional("program", relative_path),
        cython_include=fields.get("cython-include", []).each(relative_path),
    )


def _key(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", text) or text in ("recipe", "build", "bin"):
        raise WitboxError(
            f"{quoted(text)} can't name a source. Use a plain word other than recipe, build or bin."
        )
    return text


def _name(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", text):
        raise WitboxError(
            f"{quoted(text)} is not a normalised name. Use lower-case letters, digits and hyphens."
        )
    return text


def _version(text: str) -> str:
    if not re.fullmatch(r"\d+(\.\d+)*(\.post\d+)?", text, re.ASCII):
        raise WitboxError(f'{quoted(text)} is not the version of a release. Write one such as "2.5.1".')
    return text
