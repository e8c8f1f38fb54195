"""`unzip`."""

import os
import stat
import zipfile

from unixkit import dates, patterns
from unixkit.attempts import ask, status_of
from unixkit.display import hide_controls
from unixkit.errors import BadData, CommandError, UsageError, describe
from unixkit.main import command, warn
from unixkit.options import Arguments
from unixkit.streams import peek, stdout

from archive import zips
from archive.unpacking import Destination, set_time

_WARNING, _DAMAGED, _NO_ARCHIVE, _NO_MATCH = 1, 2, 9, 11
_LONGEST_LINK = 4096
_DEFLATE_LEVELS = "NXFS"
_SHORT_HEADING = "  Length      Date    Time    Name\n---------  ---------- -----   ----"
_LONG_HEADING = (
    " Length   Method    Size  Cmpr    Date    Time   CRC-32   Name\n"
    "--------  ------  ------- ---- ---------- ----- --------  ----"
)


def unzip(argv: list[str]) -> int:
    return _unzip(zips.spread_lists(argv, "-x"))


@command(failure=_DAMAGED, usage=10)
def _unzip(args: Arguments) -> int:
    """Usage: unzip [OPTION]... ARCHIVE [PATTERN]... [-x PATTERN...] [-d DIR]
    Unpack a zip archive, or the members that match. It asks before replacing a file, and the end of standard
    input means no. The status is 9 if there is no such archive, and 11 if a pattern matches nothing.

      -d DIR       unpack into DIR
      -x PATTERN   leave out what matches
      -C           match either case
      -j           drop the members' directories
      -o           replace files without asking
      -n           replace no file
      -u           replace only older files
      -f           the same, and make no new ones
      -P PASSWORD  decrypt with this
      -p           write the contents to standard output
      -c           the same, with each name before them
      -t           only check the contents
      -l           only list the members
      -v           list them with their compression
      -Z           with -1, list only their names
      -1           see -Z
      -z           only print the archive's comment
      -D           don't restore the times of directories; twice, nor those of files
      -X           restore owners, of which a sandbox has only one
      -q           say less; twice, even less
    """
    given, *wanted = args.expect(1)
    if ("-Z" in args) != ("-1" in args):
        raise UsageError("-Z and -1 only work together; -l and -v list more")
    if len(paths := _archives(given)) == 1:
        return _open_and_run(paths[0], wanted, args)
    status = 0
    for path in paths:
        if path != paths[0] and not args.last_of("-q", "-p", "-Z"):
            stdout.print()
        status = max(status, _open_and_run(path, wanted, args))
    return status


def _archives(given: str) -> list[str]:
    """The last part of the name may be a pattern, as in `unzip '*.zip'`."""
    for name in (given, given + ".zip", given + ".ZIP"):
        if os.path.isfile(name):
            return [name]
    directory, pattern = os.path.split(given)
    names = os.listdir(directory or ".") if os.path.isdir(directory or ".") else []
    paths = [os.path.join(directory, name) for name in sorted(names) if patterns.matches(pattern, name)]
    if not (paths := list(filter(os.path.isfile, paths))):
        raise CommandError(f"cannot find or open {given}, {given}.zip or {given}.ZIP.", _NO_ARCHIVE)
    return paths


def _open_and_run(path: str, wanted: list[str], args: Arguments) -> int:
    try:
        archive = zipfile.ZipFile(path)
    except zips.UNREADABLE:
        raise CommandError(f"{path} is not a zip file, or its end is missing", _NO_ARCHIVE) from None
    with archive:
        archive.setpassword(os.fsencode(args.get("-P", "")))
        return _Job(args, archive, path).run(wanted)


class _Job:
    def __init__(self, args: Arguments, archive: zipfile.ZipFile, path: str) -> None:
        self.args, self.archive, self.path = args, archive, path
        self.quiet = 2 if args.last_of("-p", "-Z") else len(args.all("-q"))
        self.replace = {"-o": True, "-n": False, None: None}[args.last_of("-o", "-n")]
        self.status = 0

    def run(self, wanted: list[str]) -> int:
        args, matched, members = self.args, set(), []
        for member in self.archive.infolist():
            matching = self._matching(wanted, member)
            matched.update(matching)
            if (matching or not wanted) and not self._matching(args.all("-x"), member):
                members.append(member)
        self._tell(f"Archive:  {self.path}")
        if "-z" in args:
            for line in self.archive.comment.splitlines():
                stdout.print(hide_controls(os.fsdecode(line)))
        elif "-Z" in args:
            stdout.print("".join(hide_controls(zips.name_of(member)) + "\n" for member in members), "")
        elif "-l" in args or "-v" in args:
            self._list(members)
        elif args.last_of("-t", "-p", "-c"):
            self._read(members, "these files in " * (len(members) < len(self.archive.infolist())))
        else:
            self._unpack(members)
        for pattern in wanted:
            if pattern not in matched:
                self._fail(f"caution: filename not matched:  {pattern}", _NO_MATCH)
        return self.status

    def _matching(self, alternatives: list[str], member: zipfile.ZipInfo) -> list[str]:
        name, either_case = zips.name_of(member), "-C" in self.args
        return [
            pattern for pattern in alternatives if patterns.matches(pattern, name, ignore_case=either_case)
        ]

    def _tell(self, message: str) -> None:
        if not self.quiet:
            stdout.print(hide_controls(message))

    def _fail(self, message: str, status: int) -> None:
        warn(hide_controls(message))
        self.status = max(self.status, status)

    def _list(self, members: list[zipfile.ZipInfo]) -> None:
        is_long = "-v" in self.args
        if self.quiet < 2:
            stdout.print(_LONG_HEADING if is_long else _SHORT_HEADING)
        for member in members:
            time, name = dates.format_time("%F %R", zips.time_of(member)), hide_controls(zips.name_of(member))
            if is_long:
                sizes = f"{member.compress_size:8} {zips.saving(member.compress_size, member.file_size):3}%"
                stdout.print(
                    f"{member.file_size:8}  {_method(member):7}{sizes} {time} {member.CRC:08x}  {name}"
                )
            else:
                stdout.print(f"{member.file_size:9}  {time}   {name}")
        if self.quiet < 2:
            size = sum(member.file_size for member in members)
            packed = sum(member.compress_size for member in members)
            count = f"{len(members)} file{'s' * (len(members) != 1)}"
            if is_long:
                stdout.print(f"--------          -------  ---{'':28}-------")
                stdout.print(f"{size:8}         {packed:8} {zips.saving(packed, size):3}%{'':28}{count}")
            else:
                stdout.print(f"---------{'':21}-------\n{size:9}{'':21}{count}")

    def _read(self, members: list[zipfile.ZipInfo], scope: str) -> None:
        testing = "-t" in self.args
        for member in members:
            name = zips.name_of(member)
            if not testing:
                self._tell(f"{_verb(member)}: {name:22}  ")
            try:
                for block in zips.contents(self.archive, member):
                    if not testing:
                        stdout.write(block)
            except BadData as error:
                self._fail(f"{name}: {error}", _DAMAGED)
            else:
                self._tell(f"    testing: {name:22}   OK" if testing else "")
        if testing and self.quiet < 2:
            verdict = (
                "At least one error was detected in "
                if self.status
                else "No errors detected in compressed data of "
            )
            stdout.print(f"{verdict}{scope}{self.path}.")

    def _unpack(self, members: list[zipfile.ZipInfo]) -> None:
        destination = Destination(self.args.get("-d", ""))
        for member in members:
            try:
                if name := self._safe_name(member):
                    self._unpack_member(member, name, destination)
            except CommandError as error:
                self._fail(f"{zips.name_of(member)}: {error}", _DAMAGED)
            except BrokenPipeError:
                raise
            except OSError as error:
                self._fail(f"cannot create {describe(error)}", _DAMAGED)
        destination.finish()

    def _safe_name(self, member: zipfile.ZipInfo) -> str:
        name = zips.name_of(member)
        parts = (name if member.create_system == zips.UNIX else name.replace("\\", "/")).split("/")
        if "-j" in self.args:
            parts = parts[-1:]
        elif ".." in parts or not parts[0]:
            self._fail(f'warning:  skipped the leading "/" or the "../" in {name}', _WARNING)
        safe = "/".join(part for part in parts if part not in ("", ".", ".."))
        return safe + "/" if safe and not parts[-1] else safe

    def _unpack_member(self, member: zipfile.ZipInfo, name: str, destination: Destination) -> None:
        path, modified = destination.locate(name), zips.time_of(member)
        mode = member.external_attr >> 16 if member.create_system == zips.UNIX else 0
        if name.endswith("/"):
            if not os.path.isdir(path):
                self._tell(f"   creating: {path}/")
                destination.create_directory(
                    path, mode & 0o777 or None, None if "-D" in self.args else modified
                )
            return
        if not self._may_write(path, modified):
            return
        # Start reading first, so that a refusal comes before anything is replaced.
        start, blocks = peek(zips.contents(self.archive, member), 1)
        if stat.S_ISLNK(mode) and 0 < len(start) < _LONGEST_LINK and b"\0" not in start:
            self._tell(f"    linking: {path:22}  -> {os.fsdecode(start)} ")
            destination.create_link(path, os.fsdecode(start))
        else:
            self._tell(f"{_verb(member)}: {path:22}  ")
            with destination.create_file(path, 0o666) as output:
                for block in blocks:
                    output.write(block)
            if mode & 0o777:
                os.chmod(path, mode & 0o777)
        if len(self.args.all("-D")) < 2:
            set_time(path, modified)

    def _may_write(self, path: str, modified: int) -> bool:
        existing = status_of(path)
        if not existing:
            return "-f" not in self.args
        if self.args.last_of("-u", "-f") and existing.st_mtime_ns >= modified:
            return False
        if self.replace is not None:
            return self.replace
        answer = ask(f"replace {hide_controls(path)}? [y]es, [n]o, [A]ll, [N]one: ")[:1]
        if not answer:
            self._fail("no answer, so no file is replaced; use -o to replace them", _WARNING)
        self.replace = {"A": True, "N": False, "": False}.get(answer)
        return answer in ("y", "Y", "A")


def _verb(member: zipfile.ZipInfo) -> str:
    return "  inflating" if member.compress_type else " extracting"


def _method(member: zipfile.ZipInfo) -> str:
    if member.compress_type == zipfile.ZIP_DEFLATED:
        return f"Defl:{_DEFLATE_LEVELS[member.flag_bits >> 1 & 3]}"
    return f"Unk:{member.compress_type:03}" if member.compress_type else "Stored"
