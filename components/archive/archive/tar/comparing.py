"""`tar -d`: how an archive's members differ from the files."""

import os
import stat
import tarfile
from collections.abc import Iterator

from unixkit.attempts import status_of
from unixkit.dates import SECOND
from unixkit.main import warn
from unixkit.streams import stdout

from archive.tar.listing import Lister
from archive.tar.names import Chooser
from archive.tar.reading import Reader


def compare(reader: Reader, chooser: Chooser, lister: Lister) -> bool:
    """Print each difference, and say whether there was one."""
    differs = False
    for member in reader.members():
        if (directory := chooser.directory_for(member.name)) is None:
            continue
        lister.show(member, member.name)
        path = os.path.join(directory, member.name.lstrip("/"))
        if not (status := status_of(path)):
            differs = True
            warn(f"{member.name}: Warning: Cannot stat: No such file or directory")
        elif member.islnk():
            other = status_of(os.path.join(directory, member.linkname.lstrip("/")))
            if not (other and os.path.samestat(status, other)):
                differs = True
                stdout.print(f"{member.name}: Not linked to {member.linkname}")
        else:
            for difference in _differences(member, path, status, reader):
                differs = True
                stdout.print(f"{member.name}: {difference}")
    return differs


def _differences(member: tarfile.TarInfo, path: str, status: os.stat_result, reader: Reader) -> Iterator[str]:
    mode = status.st_mode
    kinds = stat.S_ISREG(mode), stat.S_ISDIR(mode), stat.S_ISLNK(mode)
    if kinds != (member.isreg(), member.isdir(), member.issym()):
        yield "File type differs"
    elif member.issym():
        if os.readlink(path) != member.linkname:
            yield "Symlink differs"
    else:
        if stat.S_IMODE(mode) != stat.S_IMODE(member.mode):
            yield "Mode differs"
        if member.isreg():
            yield from _file_differences(member, path, status, reader)


def _file_differences(
    member: tarfile.TarInfo, path: str, status: os.stat_result, reader: Reader
) -> Iterator[str]:
    if status.st_mtime_ns // SECOND != int(member.mtime):
        yield "Mod time differs"
    if status.st_size != member.size:
        yield "Size differs"
        return
    with open(path, "rb") as file:
        if any(file.read(len(block)) != block for block in reader.contents(member)):
            yield "Contents differ"
