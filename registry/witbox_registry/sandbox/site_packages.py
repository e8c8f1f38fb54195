"""The `python` command's installed packages, which are unpacked once in WITBOX_HOME and mounted read-only."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field
from functools import cached_property
from pathlib import Path

from witbox_registry.errors import Tampered, WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.holds import Holds
from witbox_registry.home import home_folder
from witbox_registry.names import Digest, Name, quoted
from witbox_registry.store import Package, Store
from witbox_registry.wheels.pins import Pin
from witbox_registry.wheels.scripts import read_scripts

GUEST_FOLDER = "/usr/lib/python3/site-packages"
PYTHON = Name("std", "python")
_BYTECODE = "__pycache__"


@frozen
class Site:
    """One set of wheels, installed. Sandboxes with the same set share it."""

    folder: Path
    _holds: Holds = field(compare=False, repr=False)
    python: Package | None = None
    """The build that takes the place of `std:python`, if there are extension modules to link."""

    @classmethod
    def of(cls, pins: Iterable[Pin]) -> Site:
        digests = " ".join(sorted(pin.digest.hex for pin in pins))
        name, holds = Digest.of(digests.encode()).hex, Holds(Store().folder)
        holds.add(name)
        return cls(sites_folder() / name, holds)

    @property
    def lock_file(self) -> Path:
        """Hold it in order to unpack or to add bytecode."""
        return self.folder.with_suffix(".lock")

    @cached_property
    def scripts(self) -> dict[str, str]:
        """Each console script's project, by command."""
        return dict(reversed(list(self.all_scripts())))

    def all_scripts(self) -> Iterator[tuple[str, str]]:
        """Commands with their projects. Of two with one name, `python` runs the first."""
        for path in sorted(
            self.folder.glob("*.dist-info/entry_points.txt"), key=lambda path: path.parent.name
        ):
            project = path.parent.name.partition("-")[0].replace("_", "-").lower()
            for command in read_scripts(path.read_text("utf-8", "replace")):
                yield command, project

    def unpack(self, files: Mapping[str, bytes]) -> None:
        from tempfile import TemporaryDirectory

        from witbox_registry.atomic import write_atomically, writing

        files = {name: content for name, content in files.items() if not _is_bytecode(name)}
        write_atomically(self.folder.with_suffix(".sum"), _checksum(files.items()).encode())
        prefix = f".{self.folder.name}."
        with writing(self.folder), TemporaryDirectory(dir=self.folder.parent, prefix=prefix) as temporary:
            draft = Path(temporary, "new")
            draft.mkdir()
            for name, content in files.items():
                try:
                    (draft / name).parent.mkdir(parents=True, exist_ok=True)
                    (draft / name).write_bytes(content)
                except (FileExistsError, IsADirectoryError, NotADirectoryError):
                    raise WitboxError(
                        f"Cannot install {quoted(name)}: a file and a folder share a name."
                    ) from None
            with suppress(FileNotFoundError):
                self.folder.rename(Path(temporary, "damaged"))
            draft.rename(self.folder)

    def is_intact(self) -> bool:
        """Whether the files, and their bytecode if there is any, are as they were written."""
        with suppress(OSError):
            if self.has_bytecode() and self._bytecode_sum.read_text() != self._checksum(bytecode=True):
                return False
            return self.folder.with_suffix(".sum").read_text() == self._checksum(bytecode=False)
        return False

    def has_bytecode(self) -> bool:
        return self._bytecode_sum.exists()

    def add_bytecode(self, compiled: Iterable[tuple[Path, bytes]]) -> None:
        """Keep each source file's bytecode where the guest's Python looks for it."""
        from witbox_registry.atomic import write_atomically, writing

        with writing(self._bytecode_sum):
            for source, content in compiled:
                (source.parent / _BYTECODE).mkdir(exist_ok=True)
                draft = source.parent / _BYTECODE / "draft"  # A sandbox may be importing from here already.
                draft.write_bytes(content)
                draft.replace(draft.with_name(f"{source.stem}.cpython-314.pyc"))
        write_atomically(self._bytecode_sum, self._checksum(bytecode=True).encode())

    @property
    def _bytecode_sum(self) -> Path:
        return self.folder / _BYTECODE / "sum"

    def _checksum(self, *, bytecode: bool) -> str:
        paths = (Path(parent, name) for parent, _, names in os.walk(self.folder) for name in names)
        named = ((str(path.relative_to(self.folder)), path) for path in paths if path != self._bytecode_sum)
        return _checksum((name, path.read_bytes()) for name, path in named if _is_bytecode(name) == bytecode)


def sites_folder() -> Path:
    return home_folder() / "site-packages"


def verify_wheels(pins: Sequence[Pin]) -> None:
    if pins and not Site.of(pins).is_intact():
        raise Tampered("The sandbox's Python packages are damaged. Run `witbox install` to fetch them again.")


def _is_bytecode(name: str) -> bool:
    return _BYTECODE in name.split("/")


def _checksum(files: Iterable[tuple[str, bytes]]) -> str:
    digests = sorted((name, str(Digest.of(content))) for name, content in files)
    return str(Digest.of(os.fsencode("".join(f"{digest} {name}\n" for name, digest in digests))))
