"""The tests of `find`: the predicates that only look at a file."""

import os
import re
import stat
from collections.abc import Callable
from functools import partial
from operator import attrgetter

from unixkit import regex
from unixkit.attempts import failing
from unixkit.date_input import parse_date
from unixkit.dates import DAY, SECOND
from unixkit.display import OWNER, round_up
from unixkit.errors import CommandError
from unixkit.modes import Mode
from unixkit.patterns import compile_pattern
from unixkit.walk import Follow, Node

from findutils.find.settings import Predicate, Settings

FILE_SYSTEM = "witbox"
TYPES = {
    "f": stat.S_IFREG,
    "d": stat.S_IFDIR,
    "l": stat.S_IFLNK,
    "c": stat.S_IFCHR,
    "b": stat.S_IFBLK,
    "p": stat.S_IFIFO,
    "s": stat.S_IFSOCK,
}
TIMES: dict[str, Callable[[os.stat_result], int]] = {
    letter: attrgetter(f"st_{letter}time_ns") for letter in "acm"
}

# They own nothing here, but every Unix has them, so naming one is no mistake.
_SYSTEM_ACCOUNTS = {
    "user": ("bin", "daemon", "mail", "nobody", "sys", "www-data"),
    "group": ("adm", "bin", "daemon", "mail", "nogroup", "staff", "sys", "users", "www-data"),
}
_MINUTE = 60 * SECOND
_SIZE_UNITS = {"": 512, "b": 512, "c": 1, "w": 2, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_COUNT = re.compile(r"([-+]?)([0-9]{1,40})")
_AGE = re.compile(r"([-+]?)([0-9]{1,40}\.?[0-9]*|\.[0-9]+)")
_EMACS_TYPES = ("emacs", "findutils-default")
_BASIC_TYPES = ("posix-basic", "posix-minimal-basic", "ed", "grep", "sed")
_EXTENDED_TYPES = ("posix-extended", "posix-egrep", "egrep", "awk", "gnu-awk", "posix-awk")
_EMACS_TOKEN = re.compile(r"\[\^?\]?[^]]*\]|\\.|[+?]", re.DOTALL)
_EMACS_TO_BASIC = {"+": r"\+", "?": r"\?", r"\+": "+", r"\?": "?", r"\{": "{", r"\}": "}"}


def checked_regex_type(name: str) -> str:
    known = (*_EMACS_TYPES, *_BASIC_TYPES, *_EXTENDED_TYPES)
    if name not in known:
        raise CommandError(f"Unknown regular expression type '{name}'; valid types are {', '.join(known)}")
    return name


def newer(own: str, other: str, reference: str, settings: Settings) -> Predicate:
    """Whether the file's `own` time is after the reference's `other` time, or with `t`, after a date."""
    limit = parse_date(reference) if other == "t" else TIMES[other](_status(reference, settings))
    return lambda node: TIMES[own](node.status) > limit


def _status(path: str, settings: Settings) -> os.stat_result:
    with failing("{}", path):
        return os.stat(path, follow_symlinks=settings.follow is not Follow.NEVER and os.path.exists(path))


def _link_target(node: Node) -> str | None:
    return os.readlink(node.path) if node.kind == stat.S_IFLNK else None


def _pattern(subject: Callable[[Node], str | None], ignore_case: bool, text: str, _: Settings) -> Predicate:
    matches = compile_pattern(text, ignore_case=ignore_case).matches
    return lambda node: (found := subject(node)) is not None and matches(found)


def _regex(ignore_case: bool, text: str, settings: Settings) -> Predicate:
    if settings.regex_type in _EMACS_TYPES:
        text = _EMACS_TOKEN.sub(lambda token: _EMACS_TO_BASIC.get(token[0], token[0]), text)
    syntax: regex.Syntax = "extended" if settings.regex_type in _EXTENDED_TYPES else "basic"
    pattern = regex.compile(text, syntax, ignore_case=ignore_case).pattern
    return lambda node: pattern.fullmatch(node.path)


def _kinds(text: str) -> set[int]:
    if not set(text.split(",")) <= TYPES.keys():
        raise CommandError(f"Unknown argument to -type: {text}")
    return {TYPES[letter] for letter in text.split(",")}


def _type(text: str, _: Settings) -> Predicate:
    kinds = _kinds(text)
    return lambda node: node.kind in kinds


def _other_type(text: str, settings: Settings) -> Predicate:
    """Like `-type`, but looking at the other end of a link."""
    kinds, follow = _kinds(text), settings.follow is not Follow.ALWAYS

    def test(node: Node) -> bool:
        status = os.stat(node.path, follow_symlinks=follow and os.path.exists(node.path))
        return stat.S_IFMT(status.st_mode) in kinds

    return test


def _count(measure: Callable[[os.stat_result], int], text: str, _: Settings) -> Predicate:
    match = _COUNT.fullmatch(text)
    if not match:
        raise CommandError(f"invalid argument `{text}': expected a number")
    wanted = int(match[2])
    accepts = {"+": wanted.__lt__, "-": wanted.__gt__, "": wanted.__eq__}[match[1]]
    return lambda node: accepts(measure(node.status))


def _size(text: str, settings: Settings) -> Predicate:
    suffix = text[-1:] if text[-1:] in _SIZE_UNITS else ""
    return _count(
        lambda status: round_up(status.st_size, _SIZE_UNITS[suffix]), text.removesuffix(suffix), settings
    )


def _age(letter: str, unit: int, text: str, settings: Settings) -> Predicate:
    """Ages are rounded down to days, but up to minutes."""
    match = _AGE.fullmatch(text)
    if not match:
        raise CommandError(f"invalid argument `{text}': expected a number")
    now, time, wanted = settings.now, TIMES[letter], float(match[2]) * unit
    youngest, oldest = (wanted, wanted + DAY) if unit == DAY else (wanted - unit, wanted)
    if match[1] == "+":
        return lambda node: now - time(node.status) > oldest
    if match[1] == "-":
        return lambda node: now - time(node.status) < wanted
    return lambda node: youngest <= now - time(node.status) < oldest


def _permissions(text: str, _: Settings) -> Predicate:
    rule = text[:1] if text[:1] in ("-", "/") else ""
    if re.fullmatch(r"\+[0-7]+", text):
        raise CommandError(f"invalid mode '{text}'; use /{text[1:]}")
    mode = Mode(text.removeprefix(rule))

    def test(node: Node) -> bool:
        wanted, actual = mode.apply(0, directory=node.is_directory), stat.S_IMODE(node.status.st_mode)
        if rule == "/":
            return bool(actual & wanted or not wanted)
        return (actual & wanted if rule else actual) == wanted

    return test


def _owner(kind: str, name: str, _: Settings) -> Predicate:
    if name not in (OWNER, *_SYSTEM_ACCOUNTS[kind]) and not name.isdecimal():
        raise CommandError(f"'{name}' is not the name of a known {kind}")
    return CONSTANT["-true" if name == OWNER or not name.strip("0") else "-false"]


def _same_file(path: str, settings: Settings) -> Predicate:
    reference = _status(path, settings)
    return lambda node: os.path.samestat(node.status, reference)


def _is_empty(node: Node) -> bool:
    return (
        not os.listdir(node.path)
        if node.is_directory
        else node.kind == stat.S_IFREG and not node.status.st_size
    )


CONSTANT: dict[str, Predicate] = {
    "-true": lambda node: True,
    **dict.fromkeys(("-false", "-nouser", "-nogroup"), lambda node: False),
    "-empty": _is_empty,
    "-readable": lambda node: os.access(node.path, os.R_OK),
    "-writable": lambda node: os.access(node.path, os.W_OK),
    "-executable": lambda node: os.access(node.path, os.X_OK),
}
WITH_ARGUMENT: dict[str, Callable[[str, Settings], Predicate]] = {
    "-name": partial(_pattern, attrgetter("name"), False),
    "-iname": partial(_pattern, attrgetter("name"), True),
    **dict.fromkeys(("-path", "-wholename"), partial(_pattern, attrgetter("path"), False)),
    **dict.fromkeys(("-ipath", "-iwholename"), partial(_pattern, attrgetter("path"), True)),
    "-lname": partial(_pattern, _link_target, False),
    "-ilname": partial(_pattern, _link_target, True),
    "-regex": partial(_regex, False),
    "-iregex": partial(_regex, True),
    "-type": _type,
    "-xtype": _other_type,
    "-size": _size,
    "-perm": _permissions,
    "-links": partial(_count, attrgetter("st_nlink")),
    "-inum": partial(_count, attrgetter("st_ino")),
    "-uid": partial(_count, attrgetter("st_uid")),
    "-gid": partial(_count, attrgetter("st_gid")),
    "-user": partial(_owner, "user"),
    "-group": partial(_owner, "group"),
    "-fstype": lambda name, _: lambda node: name == FILE_SYSTEM,
    "-samefile": _same_file,
    "-newer": partial(newer, "m", "m"),
    "-anewer": partial(newer, "a", "m"),
    "-cnewer": partial(newer, "c", "m"),
    "-used": partial(_count, lambda status: round_up(status.st_atime_ns - status.st_ctime_ns, DAY)),
    **{f"-{letter}time": partial(_age, letter, DAY) for letter in TIMES},
    **{f"-{letter}min": partial(_age, letter, _MINUTE) for letter in TIMES},
}
