"""The lines of `tar -t` and `-v`."""

import stat
import tarfile
from datetime import UTC

from unixkit import dates
from unixkit.display import c_escape
from unixkit.options import Arguments
from unixkit.streams import Output, stdout

_TYPE_LETTERS = {
    tarfile.DIRTYPE: "d",
    tarfile.SYMTYPE: "l",
    tarfile.LNKTYPE: "h",
    tarfile.CHRTYPE: "c",
    tarfile.BLKTYPE: "b",
    tarfile.FIFOTYPE: "p",
}


class Lister:
    def __init__(self, args: Arguments, *, stdout_is_taken: bool) -> None:
        self.args = args
        self.detail = len(args.all("-v")) + ("-t" in args) + ("--utc" in args)
        self.output = Output(2) if stdout_is_taken else stdout
        self.width = 19  # of the owner and the size together; it only ever grows

    def show(self, member: tarfile.TarInfo, name: str) -> None:
        if not self.detail:
            return
        name = _escaped(name.rstrip("/") + "/" if member.isdir() else name)
        self.output.print(self._details(member, name) if self.detail > 1 else name)
        if self.output is not stdout:
            self.output.flush()

    def _details(self, member: tarfile.TarInfo, name: str) -> str:
        args = self.args
        user, group = ("", "") if "--numeric-owner" in args else (member.uname, member.gname)
        owner = f"{user or member.uid}/{group or member.gid} "
        size = (
            f"{member.devmajor},{member.devminor}" if member.ischr() or member.isblk() else str(member.size)
        )
        self.width = max(self.width, len(owner + size))
        mode = _TYPE_LETTERS.get(member.type, "-") + stat.filemode(member.mode & 0o7777)[1:]
        template = "%F %T" if "--full-time" in args else "%F %R"
        time = dates.format_time(template, int(member.mtime) * dates.SECOND, UTC if "--utc" in args else None)
        if member.issym() or member.islnk():
            name += f" {'->' if member.issym() else 'link to'} {_escaped(member.linkname)}"
        return f"{mode} {owner}{size:>{self.width - len(owner)}} {time} {name}"


def _escaped(name: str) -> str:
    return name if name.isprintable() and "\\" not in name else c_escape(name)
