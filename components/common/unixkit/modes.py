"""Permission modes as `chmod` writes them: `644`, `u+x,go-w`, `a=rX`."""

import os
import re
import stat
from dataclasses import dataclass

from unixkit.errors import CommandError

_ALL = 0o7777
_SET_ID = stat.S_ISUID | stat.S_ISGID
_WHO = {"u": 0o4700, "g": 0o2070, "o": 0o1007, "a": _ALL}
_PERMISSIONS = {"r": 0o444, "w": 0o222, "x": 0o111, "s": _SET_ID, "t": stat.S_ISVTX, "X": 0}
_CLASS_SHIFTS = {"u": 6, "g": 3, "o": 0}
_OCTAL = re.compile(r"[0-7]+")
_CLAUSE = re.compile(r"([ugoa]*)((?:[-+=](?:[ugo]|[rwxXst]*))+)|()([-+=][0-7]+)")
_ACTION = re.compile(r"([-+=])([^-+=]*)")


@dataclass(frozen=True)
class _Action:
    who: int  # 0 if nobody was named, which means everyone that the umask allows
    operator: str
    permissions: str

    def bits(self, mode: int, directory: bool) -> int:
        if self.permissions.isdigit():
            return int(self.permissions, 8)
        if self.permissions in _CLASS_SHIFTS:
            return (mode >> _CLASS_SHIFTS[self.permissions] & 0o7) * 0o111
        bits = 0o111 if "X" in self.permissions and (directory or mode & 0o111) else 0
        for letter in self.permissions:
            bits |= _PERMISSIONS[letter]
        return bits


class Mode:
    """A parsed mode. Text that isn't one is a `CommandError`."""

    def __init__(self, text: str) -> None:
        self._actions: list[_Action] = []
        for clause in ("=" + text if _OCTAL.fullmatch(text) else text).split(","):
            match = _CLAUSE.fullmatch(clause)
            if not match or (match[4] and int(match[4][1:], 8) > _ALL):
                raise CommandError(f"invalid mode: '{text}'")
            who = _ALL if match[4] else 0
            for letter in match[1] or "":
                who |= _WHO[letter]
            self._actions += [_Action(who, *action) for action in _ACTION.findall(match[2] or match[4])]

    def apply(self, mode: int, *, directory: bool = False, umask: int = 0) -> int:
        """The permission bits that a file with `mode` ends up with."""
        mode &= _ALL
        for action in self._actions:
            bits = action.bits(mode, directory) & (action.who or ~umask)
            if action.operator == "=":
                mode &= ~(action.who or _ALL)
            mode = mode & ~bits if action.operator == "-" else mode | bits
        return mode


def current_umask() -> int:
    mask = os.umask(0)
    os.umask(mask)
    return mask


def kind_name(status: os.stat_result) -> str:
    """What `stat` and `diff` call this type of file."""
    if stat.S_ISREG(status.st_mode):
        return "regular file" if status.st_size else "regular empty file"
    return _KIND_NAMES.get(stat.S_IFMT(status.st_mode), "weird file")


_KIND_NAMES = {
    stat.S_IFDIR: "directory",
    stat.S_IFLNK: "symbolic link",
    stat.S_IFCHR: "character special file",
    stat.S_IFBLK: "block special file",
    stat.S_IFIFO: "fifo",
    stat.S_IFSOCK: "socket",
}
