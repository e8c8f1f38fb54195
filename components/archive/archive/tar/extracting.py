"""Listing and extracting the members of an archive."""

import os
import re
import tarfile

from unixkit.attempts import failing, status_of
from unixkit.dates import SECOND
from unixkit.errors import BadData, CommandError, UsageError, reason
from unixkit.main import report, warn
from unixkit.modes import current_umask
from unixkit.options import Arguments
from unixkit.streams import stdout

from archive.tar.listing import Lister
from archive.tar.names import Chooser, Transforms
from archive.tar.reading import Reader
from archive.unpacking import Destination, set_time

_SLASHES = re.compile(r"/+")
_ARCHIVE_NAME = re.compile(r"(.+)\.(?:tar|tar\.gz|tgz)")


class Extractor:
    def __init__(self, args: Arguments, reader: Reader) -> None:
        self.args, self.reader = args, reader
        self.lister = Lister(args, stdout_is_taken="-O" in args)
        self.transforms = Transforms(args.all("--transform"))
        self.strip = args.integer("--strip-components", 0, "number of elements")
        self.umask = (
            current_umask() if args.last_of("-p", "--no-same-permissions") == "--no-same-permissions" else 0
        )
        self.on_existing = args.last_of("--overwrite", "-k", "--skip-old-files", "--keep-newer-files")
        self.top_level = _top_level(args)
        self.destinations: dict[str, Destination] = {}
        self.has_dropped_slash = False

    def run(self, chooser: Chooser) -> None:
        args = self.args
        try:
            for member in self.reader.members():
                if (directory := chooser.directory_for(member.name)) is None:
                    continue
                name = self._renamed(member.name, "r")
                if name or "-t" in args:
                    self._show(member, name)
                if name and "-t" not in args:
                    self._attempt(member, name, directory)
        finally:
            for destination in self.destinations.values():
                destination.finish()

    def _show(self, member: tarfile.TarInfo, name: str) -> None:
        if member.issym():
            target = self.transforms.apply(member.linkname, "s")
        else:
            target = self._renamed(member.linkname, "h") if member.islnk() else ""
        if "--show-transformed-names" not in self.args:
            self.lister.show(member, member.name)
        member.linkname = target
        if "--show-transformed-names" in self.args and name:
            self.lister.show(member, name)

    def _renamed(self, name: str, scope: str) -> str:
        name = self.transforms.apply(name, scope)
        if name.startswith("/") and "-P" not in self.args:
            if not self.has_dropped_slash:
                warn("Removing leading `/' from member names")
            name, self.has_dropped_slash = name.lstrip("/") or ".", True
        if self.strip:
            name = "/".join(_SLASHES.split(name)[self.strip :])
        if name and self.top_level and not f"{name.removeprefix('./')}/".startswith(f"{self.top_level}/"):
            return f"{self.top_level}/{name}"
        return name

    def _attempt(self, member: tarfile.TarInfo, name: str, directory: str) -> None:
        if "-O" in self.args:
            for block in self.reader.contents(member):
                stdout.write(block)
            return
        if directory not in self.destinations:
            with failing("{}: Cannot open", directory):
                os.stat(os.path.join(directory, "."))
            self.destinations[directory] = Destination(directory, confined="-P" not in self.args)
        try:
            self._extract(member, name, self.destinations[directory])
        except (BadData, BrokenPipeError):
            raise
        except CommandError as error:
            report(str(error))
        except OSError as error:
            report(f"{name}: Cannot create: {reason(error)}")

    def _extract(self, member: tarfile.TarInfo, name: str, destination: Destination) -> None:
        path, mode = destination.locate(name), member.mode & 0o7777 & ~self.umask
        modified = None if "-m" in self.args else int(member.mtime * SECOND)
        if member.isdir():
            keeps = self.on_existing in ("-k", "--skip-old-files") or "--no-overwrite-dir" in self.args
            if not (keeps and os.path.lexists(path)):
                destination.create_directory(path, mode, modified)
            return
        if not self._may_replace(member, name, path):
            return
        if member.islnk():
            target = destination.locate(member.linkname)
            if os.path.normpath(target) != os.path.normpath(path):
                destination.create_link(path, target, hard=True)
            return
        if member.issym():
            destination.create_link(path, member.linkname)
        elif member.isreg():
            with destination.create_file(path, mode) as output:
                for block in self.reader.contents(member):
                    output.write(block)
            if mode & current_umask():
                os.chmod(path, mode)
        else:
            raise CommandError(f"{name}: Cannot create: a sandbox has no devices or named pipes")
        if modified is not None:
            set_time(path, modified)

    def _may_replace(self, member: tarfile.TarInfo, name: str, path: str) -> bool:
        if self.on_existing in (None, "--overwrite") or not (existing := status_of(path)):
            return True
        if self.on_existing == "-k":
            raise CommandError(f"{name}: Cannot open: File exists")
        return self.on_existing == "--keep-newer-files" and existing.st_mtime < member.mtime


def _top_level(args: Arguments) -> str | None:
    if (given := args.get("--one-top-level")) != "":
        return given
    if not (match := _ARCHIVE_NAME.fullmatch(os.path.basename(args.get("-f", "")))):
        raise UsageError("Cannot deduce top-level directory name; please set it with --one-top-level=DIR")
    return match[1]
