"""What `-printf` and `-ls` write about a file."""

import os
import re
import stat
from collections.abc import Callable

from unixkit import dates, escapes
from unixkit.display import OWNER, c_escape, disk_usage, justify
from unixkit.errors import CommandError
from unixkit.main import warn
from unixkit.walk import Node

from findutils.find.settings import Settings
from findutils.find.tests import FILE_SYSTEM, TIMES, TYPES

_Field = Callable[[Node], str]

_TOKEN = re.compile(r"(\\(?:[0-7]{1,3}|.))|%([-+ #0]*)(\d*)(\.\d*)?([ACT].|.|$)|[^%\\]+|\\", re.DOTALL)
_TYPE_LETTERS = {kind: letter for letter, kind in TYPES.items()}
_TIME_LETTERS = {"a": "a", "c": "c", "t": "m"}
# Seconds come with ten decimal places.
_TIME_FORMATS = {"@": "%s.%10N", "S": "%S.%10N", "T": "%T.%10N", "X": "%T.%10N", "+": "%F+%T.%10N"}
_WHOLE_TIME = "%a %b %e %T.%10N %Y"


def _link_target(node: Node) -> str:
    return os.readlink(node.path) if node.kind == stat.S_IFLNK else ""


def _target_type(node: Node) -> str:
    try:
        return _TYPE_LETTERS[stat.S_IFMT(os.stat(node.path).st_mode)]
    except (FileNotFoundError, NotADirectoryError):
        return "N"
    except OSError:
        return "L"


def _directory(node: Node) -> str:
    directory, slash, _ = node.path.rpartition("/")
    return directory if slash else "."


_FIELDS: dict[str, _Field] = {
    "%": lambda node: "%",
    "b": lambda node: str(disk_usage(node.status) // 512),
    "d": lambda node: str(node.depth),
    "D": lambda node: str(node.status.st_dev),
    "f": lambda node: node.name + "/" * (node.path.endswith("/") and node.name != "/"),
    "F": lambda node: FILE_SYSTEM,
    "h": _directory,
    "i": lambda node: str(node.status.st_ino),
    "k": lambda node: str(disk_usage(node.status) // 1024),
    "l": _link_target,
    "m": lambda node: f"{stat.S_IMODE(node.status.st_mode):o}",
    "M": lambda node: stat.filemode(node.status.st_mode),
    "n": lambda node: str(node.status.st_nlink),
    "p": lambda node: node.path,
    "s": lambda node: str(node.status.st_size),
    "S": lambda node: f"{disk_usage(node.status) / node.status.st_size if node.status.st_size else 1:g}",
    "y": lambda node: _TYPE_LETTERS[node.kind],
    "Y": _target_type,
    **dict.fromkeys("ug", lambda node: OWNER),
    **dict.fromkeys("UG", lambda node: "0"),
}


def compile_format(template: str, settings: Settings) -> _Field:
    parts: list[str | _Field] = []
    for token in _TOKEN.finditer(template):
        if token[1] == "\\c":
            break
        if token[1]:
            parts.append(escapes.decode(token[1], escapes.PRINTF_FORMAT)[0])
        else:
            parts.append(token[0] if token[5] is None else _directive(token, settings))
    return lambda node: "".join([part if isinstance(part, str) else part(node) for part in parts])


def long_listing(node: Node) -> str:
    status, name = node.status, c_escape(node.path, also=' "')
    target = f" -> {c_escape(os.readlink(node.path), also=' ')}" if node.kind == stat.S_IFLNK else ""
    storage = f"{status.st_ino:9} {disk_usage(status) // 1024:6}"
    access = f"{stat.filemode(status.st_mode)} {status.st_nlink:3} {OWNER:8} {OWNER:8}"
    return f"{storage} {access} {status.st_size:8} {dates.listing_time(status.st_mtime_ns)} {name}{target}\n"


def _directive(token: re.Match[str], settings: Settings) -> str | _Field:
    _, flags, width, precision, name = token.groups("")
    if not name:
        raise CommandError("error: % at end of format string")
    field = _field(name, settings)
    if field is None:
        warn(f"warning: unrecognized format directive `{token[0]}'")
        return token[0]
    prefix = "0" if name == "m" and "#" in flags else ""
    if not (width or precision or prefix):
        return field
    return lambda node: justify(prefix + field(node), flags, width, precision, numeric=name in "md")


def _field(name: str, settings: Settings) -> _Field | None:
    if name == "H":
        return lambda node: settings.root
    if name == "P":
        return lambda node: node.path[len(settings.root) :].removeprefix("/")
    if name[0].lower() in _TIME_LETTERS:
        time = TIMES[_TIME_LETTERS[name[0].lower()]]
        template = _TIME_FORMATS.get(name[1], "%" + name[1]) if name[1:] else _WHOLE_TIME
        return lambda node: dates.format_time(template, time(node.status))
    return _FIELDS.get(name)
