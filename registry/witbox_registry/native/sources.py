"""Source archives: how a recipe pins one, and fetching and unpacking it."""

import hashlib
import os
import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from witbox_registry.atomic import write_atomically
from witbox_registry.document import Entry
from witbox_registry.errors import Tampered, Unavailable, WitboxError
from witbox_registry.names import Digest, quoted
from witbox_registry.native.folders import native_cache
from witbox_registry.progress import Progress

MAX_ARCHIVE = 256 << 20


@dataclass(frozen=True)
class Source:
    """A tar archive that holds one folder. It comes from either `url` or `pypi`."""

    digest: Digest
    url: str | None = None
    pypi: str | None = None
    """NAME==VERSION, of a source distribution."""
    debian: str | None = None
    """SUITE/PACKAGE, where `make sources` finds a copy."""
    conda: str | None = None
    """The same, for what Debian's stable suites lack."""
    repacked: Digest | None = None
    """The hash of that copy, if it leaves out files that the build doesn't use."""
    only: tuple[str, ...] = ()
    """The files and folders to unpack. By default, all."""

    @classmethod
    def read(cls, entry: Entry) -> "Source":
        fields = entry.fields("url", "pypi", "sha256", "debian", "conda", "repacked", "only")
        if ("url" in fields) == ("pypi" in fields):
            raise entry.error("give either url or pypi.")
        return cls(
            digest=fields["sha256"].parsed(parse_hash),
            url=fields.optional("url", str),
            pypi=fields.optional("pypi", _pinned),
            debian=fields.optional("debian", str),
            conda=fields.optional("conda", str),
            repacked=fields.optional("repacked", parse_hash),
            only=fields.get("only", []).each(relative_path),
        )

    def __str__(self) -> str:
        return self.pypi or self.url or ""

    def find_in(self, folder: Path) -> Path | None:
        """The file in `folder` that has this source's hash, whatever its name."""
        for path in sorted(folder.glob("*")):
            if path.is_file() and _digest_of(path) in (self.digest, self.repacked):
                return path
        return None

    def fetch(self, progress: Progress, offline: bool) -> Path:
        """The archive, with its hash checked: from WITBOX_SOURCES, the cache, or else its address."""
        folder = os.environ.get("WITBOX_SOURCES")
        if folder and (found := self.find_in(Path(folder).expanduser())):
            return found
        cached = native_cache() / "sources" / self.digest.hex
        if cached.is_file() and _digest_of(cached) == self.digest:
            return cached
        remedy = (
            f"put the file whose hash is {self.digest} in a folder, and set WITBOX_SOURCES to that folder."
        )
        if offline:
            raise Unavailable(f"{self} is not in the cache. Try again without --offline, or {remedy}")
        try:
            with progress.step(f"Fetching {self}"):
                if self.pypi:
                    _download_sdist(self.pypi, self.digest, cached)
                else:
                    _download(str(self), self.digest, cached)
        except Unavailable as error:
            raise Unavailable(f"{error}\nOn a closed network, {remedy}") from None
        return cached

    def unpack(self, archive: Path, folder: Path) -> None:
        """Write the plain files of the archive's top folder into `folder`."""
        import tarfile

        with tarfile.open(archive) as tar:
            for member in tar:
                name = PurePosixPath(*PurePosixPath(relative_path(member.name)).parts[1:])
                wanted = not self.only or any(map(name.is_relative_to, self.only))
                if wanted and member.isfile() and (content := tar.extractfile(member)):
                    path = folder / name
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content.read())
                    path.chmod(0o755 if member.mode & 0o100 else 0o644)


def parse_hash(text: str) -> Digest:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text):
        raise WitboxError(f"{quoted(text)} is not a SHA-256 hash. Write its 64 hexadecimal digits.")
    return Digest(text.lower())


def relative_path(text: str) -> str:
    if not text or text.startswith("/") or ".." in text.split("/"):
        raise WitboxError(f"{quoted(text)} is not a path inside the folder.")
    return text


def _pinned(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*==\w[\w.]*", text, re.ASCII):
        raise WitboxError(f'{quoted(text)} does not name one release. Write one such as "markupsafe==3.0.4".')
    return text


def _digest_of(path: Path) -> Digest:
    with path.open("rb") as file:
        return Digest(hashlib.file_digest(file, "sha256").hexdigest())


def _download_sdist(requirement: str, digest: Digest, destination: Path) -> None:
    from witbox_registry.pypi import Index

    name, version = requirement.split("==")
    with Index() as index:
        for link in index.links(name):
            if link.filename.endswith(f"-{version}.tar.gz"):
                index.download(link, destination, digest.hex)
                return
    raise Unavailable(f"pip's index has no source distribution of {requirement}.")


def _download(url: str, digest: Digest, destination: Path) -> None:
    from witbox_registry.backends.transfer import Transfer

    with closing(Transfer()) as transfer:
        reply = transfer.request("GET", url, MAX_ARCHIVE, {"Accept-Encoding": "identity"})
    if reply.status != 200:
        raise Unavailable(f"{url} gave the status {reply.status}.")
    if Digest.of(reply.body) != digest:
        raise Tampered(f"{url} does not have the hash {digest}, so nothing was built from it.")
    write_atomically(destination, reply.body)
