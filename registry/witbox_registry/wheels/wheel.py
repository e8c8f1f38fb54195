"""A wheel on this machine, and what installing it in the guest amounts to."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from email.message import Message
from email.parser import HeaderParser
from functools import cached_property
from pathlib import Path, PurePosixPath

from witbox_registry.errors import WitboxError
from witbox_registry.libraries import MAX_LICENSE, Library
from witbox_registry.names import quoted
from witbox_registry.wheels.pins import Pin
from witbox_registry.wheels.requirements import read_dependencies
from witbox_registry.wheels.scripts import read_scripts
from witbox_registry.wheels.target import EXTENSION_SUFFIX

MAX_UNPACKED = 256 << 20
MAX_FILES = 50_000
_LIBRARY = r"\.(so(\.\d+)*|pyd|dylib)$"
_EXTENSION = r"(\.abi3|\.cpython-314-wasm32-emscripten)\.so$"


@dataclass(frozen=True)
class Wheel:
    path: Path
    pin: Pin

    @property
    def name(self) -> str:
        return self.pin.name

    @property
    def version(self) -> str:
        return self.pin.version

    @property
    def requirement(self) -> str:
        return self.pin.requirement

    @property
    def library(self) -> Library:
        return read_library(self.pin, self.metadata)

    @property
    def summary(self) -> str:
        return str(self.metadata.get("Summary", ""))

    @property
    def dependencies(self) -> list[str]:
        return self.metadata.get_all("Requires-Dist", [])

    @cached_property
    def needs(self) -> set[str]:
        """The projects that it depends on in the guest, extras aside."""
        return {want.name for want in read_dependencies(self.dependencies, "", (self.name,))}

    @property
    def scripts(self) -> dict[str, str]:
        """Each console script's entry point, such as `package.cli:main`, by its command."""
        return read_scripts(self._record("entry_points.txt"))

    @cached_property
    def metadata(self) -> Message:
        if not (text := self._record("METADATA")):
            raise WitboxError(f"{self.path.name} has no metadata, so it is not a wheel.")
        return HeaderParser().parsestr(text)

    def files(self) -> dict[str, bytes]:
        """What goes on the guest's import path, by relative path."""
        files = self.published_files()
        if not self.pin.is_native:
            return {name: content for name, content in files.items() if not re.search(_LIBRARY, name)}
        files = {re.sub(_EXTENSION, EXTENSION_SUFFIX, name): content for name, content in files.items()}
        if self.pin.source == "pyodide":
            from witbox_registry.wheels.pyodide import converted

            return converted(files, self.path.name)
        return files

    def top_level_names(self) -> list[str]:
        """The public modules and packages that it has Python source for."""
        found = self.published_files(re.compile(r"(?!_|tests?\b)\w+(/__init__)?\.py").fullmatch)
        return sorted(name.removesuffix(".py").removesuffix("/__init__") for name in found)

    def published_files(self, wanted: Callable[[str], object] = bool) -> dict[str, bytes]:
        """The files as the wheel has them, less its headers, programs and system-wide data."""
        try:
            with zipfile.ZipFile(self.path) as archive:
                entries = [entry for entry in archive.infolist() if not entry.is_dir()]
                if len(entries) > MAX_FILES or sum(entry.file_size for entry in entries) > MAX_UNPACKED:
                    raise WitboxError(
                        f"{self.path.name} unpacks to over {MAX_UNPACKED >> 20} MiB or {MAX_FILES:,} files."
                    )
                places = {self._place(entry.filename): entry for entry in entries}
                return {place: archive.read(entry) for place, entry in places.items() if wanted(place)}
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
            raise WitboxError(f"{self.path.name} is damaged. Require another version.") from None

    def _record(self, name: str) -> str:
        found = self.published_files(re.compile(rf"[^/]+\.dist-info/{re.escape(name)}").fullmatch)
        return next(iter(found.values()), b"").decode(errors="replace")

    def _place(self, name: str) -> str:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or "\\" in name or not path.parts:
            raise WitboxError(f"{self.path.name} has a file outside its own folder: {quoted(name)}.")
        if not path.parts[0].endswith(".data"):
            return str(path)
        return "/".join(path.parts[2:]) if path.parts[1:2] in (("purelib",), ("platlib",)) else ""


def read_library(pin: Pin, metadata: Message) -> Library:
    """Of the three places where a wheel may state its licence, the oldest often holds the whole text."""
    written = str(metadata.get("License", "")).strip()
    is_a_name = "\n" not in written and len(written) <= MAX_LICENSE and written != "UNKNOWN"
    classifiers = [str(line) for line in metadata.get_all("Classifier", []) if "License ::" in str(line)]
    license = (
        str(metadata.get("License-Expression", ""))
        or (written if is_a_name else "")
        or ", ".join(line.rpartition("::")[2].strip() for line in classifiers)
    )
    return Library(pin.name, pin.version, pin.digest, license[:MAX_LICENSE], pin.source == "recipe")


def with_dependencies(roots: Iterable[Wheel], wheels: Sequence[Wheel]) -> list[Wheel]:
    """The roots, and all among `wheels` that they need, directly or not."""
    found = list(roots)
    for wheel in found:
        found += [other for other in wheels if other.name in wheel.needs and other not in found]
    return found
