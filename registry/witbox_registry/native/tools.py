"""The programs that builds run on this machine: zig, ninja, meson and Cython, each from a pinned wheel."""

import sys
from dataclasses import dataclass
from pathlib import Path

from witbox_registry.document import Entry
from witbox_registry.errors import Tampered, Unavailable
from witbox_registry.names import Digest
from witbox_registry.native.folders import made_once, native_cache
from witbox_registry.native.sources import parse_hash
from witbox_registry.progress import Progress


@dataclass(frozen=True)
class Tool:
    name: str
    version: str
    digests: tuple[Digest, ...]
    """One for each platform's wheel."""

    @classmethod
    def read(cls, name: str, entry: Entry) -> "Tool":
        fields = entry.fields("version", "sha256")
        return cls(name, fields["version"].text(), fields["sha256"].each(parse_hash))

    def installed(self, progress: Progress, offline: bool) -> Path:
        """The folder of the unpacked wheel. It is downloaded the first time."""

        def fill(folder: Path) -> None:
            if offline:
                raise Unavailable(
                    f"The build tool {self.name} is not in the cache. Try again without --offline."
                )
            with progress.step(f"Fetching {self.name} {self.version}"):
                self._download(wheel := folder / "download.whl")
                unpack_wheel(wheel, folder)
                wheel.unlink()

        # Of these tools, only Cython has a wheel for each version of Python.
        suffix = f"-{sys.implementation.cache_tag}" if self.name == "cython" else ""
        return made_once(native_cache() / "tools" / f"{self.name}-{self.version}{suffix}", fill, progress)

    def _download(self, destination: Path) -> None:
        """Save the pinned wheel that suits this machine best."""
        from packaging.tags import sys_tags
        from packaging.utils import parse_wheel_filename

        from witbox_registry.pypi import Index, listed_sha256

        pinned = [digest.hex for digest in self.digests]
        with Index() as index:
            links = {
                tag: link
                for link in index.links(self.name)
                if link.is_wheel
                and f"-{self.version}-" in link.filename
                and listed_sha256(link) in (None, *pinned)
                for tag in parse_wheel_filename(link.filename)[3]
            }
            best = next((links[tag] for tag in sys_tags() if tag in links), None)
            if best is None:
                raise Unavailable(
                    f"pip's index has no known wheel of {self.name} {self.version} for this machine. "
                    "Recipes build on Linux and macOS, on x86-64 and ARM64."
                )
            if index.download(best, destination) not in pinned:
                raise Tampered(f"{best.filename} does not have a hash that witbox knows, so it was not run.")


def unpack_wheel(wheel: Path, folder: Path) -> None:
    import zipfile

    with zipfile.ZipFile(wheel) as archive:
        for entry in archive.infolist():
            path = archive.extract(entry, folder)
            if entry.external_attr >> 16 & 0o100:
                Path(path).chmod(0o755)
