"""`stat`."""

import os
import re
import stat as modes
from collections.abc import Callable

from unixkit import dates, escapes
from unixkit.attempts import failing, reporting
from unixkit.display import BLOCK, OWNER, disk_usage, justify, quote
from unixkit.main import command
from unixkit.modes import kind_name
from unixkit.options import Arguments
from unixkit.streams import stdout

_SECTOR = 512
_DIRECTIVE = re.compile(r"%([-#0+ ']*)(\d*)(\.\d*)?([HL][dr]|.|$)", re.DOTALL)
_FULL = """\
  File: %N
  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F
Device: %Hd,%Ld\tInode: %-11i Links: %h
Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)
Access: %x
Modify: %y
Change: %z
 Birth: %w
"""
_TERSE = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n"
_CONSTANTS: dict[str, str | int] = {
    **dict.fromkeys(("u", "g", "t", "T", "r", "R", "Hr", "Lr", "W"), 0),
    "U": OWNER,
    "G": OWNER,
    "B": _SECTOR,
    "o": BLOCK,
    "w": "-",
    "%": "%",
    "": "%",
}
_FIELDS: dict[str, Callable[[os.stat_result], str | int]] = {
    "A": lambda status: modes.filemode(status.st_mode),
    "b": lambda status: disk_usage(status) // _SECTOR,
    "d": lambda status: status.st_dev,
    "D": lambda status: f"{status.st_dev:x}",
    "Hd": lambda status: status.st_dev >> 8 & 0xFFF,
    "Ld": lambda status: status.st_dev & 0xFF | status.st_dev >> 12 & 0xFFF00,
    "f": lambda status: f"{status.st_mode:x}",
    "F": kind_name,
    "h": lambda status: status.st_nlink,
    "i": lambda status: status.st_ino,
    "s": lambda status: status.st_size,
}
_TIMES = {"x": "st_atime_ns", "y": "st_mtime_ns", "z": "st_ctime_ns"}


@command()
def stat(args: Arguments) -> None:
    r"""Usage: stat [OPTION]... FILE...
    Describe files.

      -c, --format=FORMAT  use FORMAT, and end each file's with a newline
      --printf=FORMAT      the same, with backslash escapes and no newline
      -t, --terse          one line of numbers for each file
      -L, --dereference    follow links

    In FORMAT, with printf's flags and widths:
      %n name      %N quoted name and link target    %F type       %s size
      %a octal permissions   %A as ls shows them     %f hex mode   %h links
      %b blocks    %B their size    %i inode         %d device     %u %U %g %G owner and group
      %x %y %z times of access, modification and change; %X %Y %Z the same in seconds
    """
    flag = args.last_of("-c", "--printf")
    if flag:
        template = (
            args.get(flag, "") + "\n"
            if flag == "-c"
            else escapes.decode(args.get(flag, ""), escapes.PRINTF_FORMAT)[0]
        )
    else:
        template = _TERSE if "-t" in args else _FULL
    for path in args.expect(1):
        with reporting(), failing("cannot statx {}", path):
            status = os.fstat(0) if path == "-" else os.stat(path, follow_symlinks="-L" in args)
            stdout.print(_fill(template, path, status, quote if flag else str), "")


def _fill(template: str, path: str, status: os.stat_result, quoted: Callable[[str], str]) -> str:
    def field(match: re.Match[str]) -> str:
        flags, width, precision, letter = match.groups("")
        if letter == "N":
            target = f" -> {quoted(os.readlink(path))}" if modes.S_ISLNK(status.st_mode) else ""
            return justify(quoted(path) + target, flags, width, precision)
        if letter == "a":
            digits = ("0" * ("#" in flags)) + f"{modes.S_IMODE(status.st_mode):o}"
            return justify(digits, flags, width, "", numeric=True)
        if letter.lower() in _TIMES:
            return _time(getattr(status, _TIMES[letter.lower()]), match)
        if letter == "n":
            return justify(path, flags, width, precision)
        value = _FIELDS[letter](status) if letter in _FIELDS else _CONSTANTS.get(letter, "?")
        return justify(str(value), flags, width, precision, numeric=isinstance(value, int))

    return _DIRECTIVE.sub(field, template)


def _time(nanoseconds: int, match: re.Match[str]) -> str:
    flags, width, precision, letter = match.groups("")
    if letter.islower():
        return justify(dates.format_time(dates.FULL_ISO, nanoseconds), flags, width, precision)
    places = int(precision[1:] or 9) if precision else 0
    seconds = dates.format_time(f"%s.%{places}N" if places else "%s", nanoseconds)
    return justify(seconds, flags, width, "", numeric=True)
