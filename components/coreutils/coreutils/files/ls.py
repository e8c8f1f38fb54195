"""`ls`: which files to list, and in what order."""

import os
import stat
from collections.abc import Callable
from typing import Any

from unixkit import patterns
from unixkit.display import quote
from unixkit.errors import reason
from unixkit.main import command, warn
from unixkit.options import Arguments
from unixkit.streams import stdout

from coreutils.files.listing import Entry, Listing
from coreutils.text.sort.values import file_version

_SORT_FLAGS = {"-S": "size", "-t": "time", "-U": "none", "-f": "none", "-v": "version", "-X": "extension"}


@command(failure=2)
def ls(args: Arguments) -> int:
    """Usage: ls [OPTION]... [FILE]...
    List files, or the contents of directories.

    What to list:
      -a, --all                  include names that start with a dot
      -A, --almost-all           the same, without . and ..
      -B, --ignore-backups       leave out names that end with ~
      -I, --ignore=PATTERN       leave out names that match
      --hide=PATTERN             the same, unless -a or -A is given
      -d, --directory            list a directory itself, not its contents
      -R, --recursive            list subdirectories too
      -H, --dereference-command-line  follow the links that are operands
      --dereference-command-line-symlink-to-dir  only those that lead to directories
      -L, --dereference          follow all links

    Order:
      -S                         largest first
      -t                         newest first
      -v                         numbers in names by value
      -X                         by extension
      -U                         unsorted
      -f                         unsorted, and with -a
      --sort=WORD                name, none, size, time, version, extension or width
      -r, --reverse              reverse the order
      --group-directories-first  put directories before files

    Layout:
      -1                         one name a line
      -C                         in columns, downwards
      -x                         in columns, across
      -m                         separated by commas
      -l                         with mode, links, owner, group, size and time
      -g                         like -l, without the owner
      -o                         like -l, without the group
      -n, --numeric-uid-gid      like -l, with ids for names
      --full-time                like -l --time-style=full-iso
      --format=WORD              across, commas, long, single-column or vertical
      -w, --width=COLS           the line's width; 0 for no limit
      -T, --tabsize=COLS         the distance between tab stops; 0 for no tabs
      --zero                     end each line with NUL

    Details:
      -G, --no-group             leave out the group
      --author                   show the author, who is the owner
      -i, --inode                show inode numbers
      -s, --size                 show the space that each file takes
      -h, --human-readable       sizes like 1.5K and 23M
      --si                       the same, in powers of 1000
      --block-size=SIZE          sizes in this unit
      -k, --kibibytes            count space in KiB, as is the default
      -c                         use the time of the last change of status
      -u                         use the time of the last access
      --time=WORD                atime, ctime or mtime
      --time-style=STYLE         full-iso, long-iso, iso, locale or +FORMAT
      -F                         mark names with one of */@|=
      --classify[=WHEN]          the same: always, auto or never
      --file-type                the same, without *
      -p                         mark directories with /
      --indicator-style=WORD     none, slash, file-type or classify
      --color[=WHEN]             color names, if $TERM is set: always, auto or never
      -b, --escape               write odd characters as C escapes
      -q, --hide-control-chars   write control characters as ?
      --show-control-chars       write them as they are
      -Q, --quote-name           put names in double quotes
      -N, --literal              write names as they are
      --quoting-style=WORD       literal, locale, c, escape, shell[-always] or shell-escape[-always]
    """
    return _Lister(args).run(args.operands or ["."])


class _Lister:
    def __init__(self, args: Arguments) -> None:
        self.args = args
        self.listing = Listing(args)
        self.hidden = args.last_of("-a", "-A", "-f")
        self.ignored = args.all("-I") + ["*~"] * ("-B" in args) + ([] if self.hidden else args.all("--hide"))
        self.order = self._order()
        self.follow = "-L" in args
        self.status = 0
        self.started = False

    def run(self, operands: list[str]) -> int:
        entries = self._sorted([entry for name in operands if (entry := self._operand(name))])
        opened = [entry for entry in entries if entry.is_directory and "-d" not in self.args]
        if files := [entry for entry in entries if not entry.is_directory or "-d" in self.args]:
            self.listing.write(files, aligned_with=opened)
            self.started = True
        pending: list[tuple[Entry, tuple[Entry, ...]]] = [(entry, ()) for entry in reversed(opened)]
        while pending:
            directory, ancestors = pending.pop()
            if self.follow and any(os.path.samestat(directory.status, above.status) for above in ancestors):
                self._fail(f"{directory.path}: not listing already-listed directory", 2)
                continue
            contents = self._list(directory, titled=len(operands) > 1 or "-R" in self.args, top=not ancestors)
            if "-R" in self.args:
                below = [entry for entry in contents if entry.is_directory and entry.name not in (".", "..")]
                pending += [(entry, (*ancestors, directory)) for entry in reversed(below)]
        return self.status

    def _fail(self, message: str, status: int) -> None:
        warn(message)
        self.status = max(self.status, status)

    def _operand(self, name: str) -> Entry | None:
        about_links = "-d" in self.args or self.listing.layout == "long" or self.listing.marks == "classify"
        opens_links = not about_links or "--dereference-command-line-symlink-to-dir" in self.args
        follow = self.follow or "-H" in self.args or (opens_links and os.path.isdir(name))
        try:
            return Entry.examine(name, name, follow=follow)
        except OSError as error:
            self._fail(f"cannot access {quote(name)}: {reason(error)}", 2)
            return None

    def _list(self, directory: Entry, *, titled: bool, top: bool) -> list[Entry]:
        try:
            entries = self._sorted(self._read(directory.path))
        except OSError as error:
            self._fail(f"cannot open directory {quote(directory.path)}: {reason(error)}", 2 if top else 1)
            return []
        if titled:
            stdout.print("\n" * self.started + self.listing.quoted(directory.path) + ":")
        self.started = True
        self.listing.write_total(entries)
        self.listing.write(entries)
        return entries

    def _read(self, path: str) -> list[Entry]:
        prefix = path.rstrip("/") + "/"
        entries = [Entry(name, prefix + name, True) for name in (".", "..") if self.hidden in ("-a", "-f")]
        with os.scandir(path) as found:
            entries += [
                Entry(item.name, prefix + item.name, item.is_dir(follow_symlinks=False))
                for item in found
                if self.hidden or item.name[0] != "."
            ]
        for pattern in self.ignored:
            entries = [entry for entry in entries if not _name_matches(pattern, entry.name)]
        return [self._followed(entry) for entry in entries] if self.follow else entries

    def _followed(self, entry: Entry) -> Entry:
        try:
            return Entry.examine(entry.name, entry.path, follow=True)
        except OSError as error:
            if self.listing.layout == "long" or self.listing.marks != "none":
                self._fail(f"cannot access {quote(entry.path)}: {reason(error)}", 1)
            return entry

    def _order(self) -> str:
        flag = self.args.last_of(*_SORT_FLAGS, "--sort")
        if flag == "--sort":
            return self.args.choice(flag, ("name", "width", *dict.fromkeys(_SORT_FLAGS.values())), "name")
        if flag:
            return _SORT_FLAGS[flag]
        by_other_time = self.listing.time_field != "st_mtime_ns" and self.listing.layout != "long"
        return "time" if by_other_time else "name"

    def _sorted(self, entries: list[Entry]) -> list[Entry]:
        if self.order == "none":
            return entries
        keys: dict[str, Callable[[Entry], Any]] = {
            "size": lambda entry: -entry.status.st_size,
            "time": lambda entry: -self.listing.time_of(entry),
            "version": lambda entry: file_version(os.fsencode(entry.name).decode("latin-1")),
            "extension": lambda entry: entry.name[entry.name.rfind(".") :] if "." in entry.name else "",
            "width": lambda entry: len(entry.name),
        }
        entries.sort(key=lambda entry: entry.name)
        if self.order in keys:
            entries.sort(key=keys[self.order])
        if "-r" in self.args:
            entries.reverse()
        if "--group-directories-first" in self.args:
            entries.sort(key=lambda entry: not _leads_to_directory(entry))
        return entries


def _name_matches(pattern: str, name: str) -> bool:
    """As in the shell, only a dot matches a leading dot."""
    return patterns.matches(pattern, name) and (name[0] != "." or pattern[0] == ".")


def _leads_to_directory(entry: Entry) -> bool:
    return entry.is_directory or (stat.S_ISLNK(entry.status.st_mode) and os.path.isdir(entry.path))
