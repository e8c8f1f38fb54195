"""Choosing members by name, and changing their names."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate

from unixkit import patterns, regex
from unixkit.errors import CommandError
from unixkit.streams import read_file, split_lines

_VERSION_CONTROL = (
    *("CVS", "RCS", "SCCS", ".svn", ".cvsignore", ".git", ".gitignore", ".gitmodules", ".gitattributes"),
    *(".hg", ".hgignore", ".hgtags", ".bzr", ".bzrignore", "_darcs"),
)
_READY_MADE = {"--exclude-vcs": _VERSION_CONTROL, "--exclude-backups": (".#*", "*~", "#*#")}
_OPERANDS = ("", "--add-file", "-T")
_SWITCHES = ("anchored", "wildcards", "wildcards-match-slash", "ignore-case", "recursion", "null")
_SUBSTITUTION = re.compile(r"s(.)((?:\\.|(?!\1).)*)\1((?:\\.|(?!\1).)*)\1([gixrRsShH\d]*)(?:;|$)", re.DOTALL)
_SCOPES = re.compile(r"flags=([rRsShH]*)(?:;|$)")
_REPLACEMENT_PIECE = re.compile(r"\\.|&|[^\\&]+|\\", re.DOTALL)
_CASES: dict[str, Callable[[str], str]] = {r"\L": str.lower, r"\U": str.upper, r"\E": str}


@dataclass(frozen=True)
class Name:
    """An operand or an exclusion, with the switches that were in force where it was given."""

    text: str
    directory: str = ""
    anchored: bool = True
    wildcards: bool = False
    match_slash: bool = True
    ignore_case: bool = False
    recursive: bool = True

    @property
    def is_plain(self) -> bool:
        return self.anchored and self.recursive and not self.wildcards and not self.ignore_case

    def covers(self, path: str) -> bool:
        """Whether this names `path`, or a directory that holds it."""
        parts, text = path.rstrip("/").split("/"), self.text.rstrip("/") or self.text
        pattern = text if self.wildcards else patterns.escape(text)
        if self.match_slash:
            return any(
                self._matches(before + pattern + after, "/".join(parts))
                for before in ([""] if self.anchored else ["", "*/"])
                for after in (["", "/*"] if self.recursive else [""])
            )
        pieces = pattern.split("/")
        last = len(parts) - len(pieces)
        return any(
            all(map(self._matches, pieces, parts[start:]))
            for start in range(last + 1)
            if (start == 0 or not self.anchored) and (start == last or self.recursive)
        )

    def _matches(self, pattern: str, text: str) -> bool:
        return patterns.matches(pattern, text, ignore_case=self.ignore_case)


@dataclass
class Selection:
    operands: list[Name] = field(default_factory=list)
    exclusions: list[Name] = field(default_factory=list)
    directory: str = ""  # where the last -C leads
    is_explicit: bool = False  # whether any names were given, even an empty list of them

    @classmethod
    def read(cls, words: Iterator[tuple[str, str]]) -> "Selection":
        """From options and their values in order, where an operand is the value of the option ""."""
        selection, switches = cls(), dict[str, bool]()
        for option, value in words:
            if (switch := option.removeprefix("--no-").removeprefix("--")) in _SWITCHES:
                switches[switch] = not option.startswith("--no-")
            elif option == "-C":
                selection.directory = os.path.join(selection.directory, value)
            elif option in (*_OPERANDS, "--exclude", "-X", *_READY_MADE):
                selection._add(option, value, switches)
        return selection

    def _add(self, option: str, value: str, switches: dict[str, bool]) -> None:
        is_operand = option in _OPERANDS
        model = Name(
            "",
            self.directory,
            anchored=switches.get("anchored", is_operand),
            wildcards=switches.get("wildcards", not is_operand),
            match_slash=switches.get("wildcards-match-slash", True),
            ignore_case=switches.get("ignore-case", False),
            recursive=switches.get("recursion", True),
        )
        texts = list(_READY_MADE.get(option, [value]))
        if option in ("-T", "-X"):
            end = b"\0" if is_operand and switches.get("null") else b"\n"
            texts = [os.fsdecode(line) for line in split_lines(read_file(value), end) if line]
        (self.operands if is_operand else self.exclusions).extend(replace(model, text=text) for text in texts)
        self.is_explicit |= is_operand

    def excludes(self, path: str) -> bool:
        return any(name.covers(path) for name in self.exclusions)


class Chooser:
    """Picks an archive's members by the operands, and remembers which of those found none."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._plain = {name.text.rstrip("/"): name for name in selection.operands if name.is_plain}
        self._others = [name for name in selection.operands if not name.is_plain]
        self.unmatched = dict.fromkeys([*self._plain.values(), *self._others])

    def directory_for(self, path: str) -> str | None:
        """Where the member belongs, or None if it isn't wanted."""
        directory = self._selection.directory
        if self._selection.operands:
            leading = accumulate(path.split("/"), lambda parent, part: f"{parent}/{part}")
            names = [self._plain[text] for text in leading if text in self._plain]
            names += [name for name in self._others if name.covers(path)]
            if not names:
                return None
            for name in names:
                self.unmatched.pop(name, None)
            directory = names[0].directory
        return None if self._selection.excludes(path) else directory


class Transforms:
    """The `s/OLD/NEW/FLAGS` expressions of `--transform`."""

    def __init__(self, scripts: list[str]) -> None:
        self._steps: list[tuple[regex.Regex[str], str, str, set[str]]] = []
        scopes = set("rsh")
        for script in scripts:
            position = 0
            while position < len(script):
                if match := _SCOPES.match(script, position):
                    scopes = _scopes(set(), match[1])
                elif match := _SUBSTITUTION.match(script, position):
                    _, pattern, replacement, flags = match.groups()
                    compiled = regex.compile(
                        pattern, "extended" if "x" in flags else "basic", ignore_case="i" in flags
                    )
                    self._steps.append((compiled, replacement, flags, _scopes(scopes, flags)))
                else:
                    raise CommandError(f"Invalid transform expression '{script}'")
                position = match.end()

    def apply(self, name: str, scope: str = "r") -> str:
        """Change a member's name (r), or the target of a symbolic (s) or hard (h) link."""
        for pattern, replacement, flags, scopes in self._steps:
            if scope in scopes:
                first = int("".join(filter(str.isdigit, flags)) or 1)
                matches = list(pattern.finditer(name))[first - 1 : None if "g" in flags else first]
                for match in reversed(matches):
                    name = name[: match.start()] + _expand(replacement, match) + name[match.end() :]
        return name


def _scopes(scopes: set[str], flags: str) -> set[str]:
    return (scopes | set(flags)) - {flag.lower() for flag in flags if flag.isupper()}


def _expand(replacement: str, match: re.Match[str]) -> str:
    text, convert = "", _CASES[r"\E"]
    for piece in _REPLACEMENT_PIECE.findall(replacement):
        if piece in _CASES:
            convert = _CASES[piece]
        elif piece == "&" or (piece[0] == "\\" and piece[1:].isdecimal()):
            if (group := int(piece[1:] or 0)) > match.re.groups:
                raise CommandError("Invalid transform replacement: back reference out of range")
            text += convert(match[group] or "")
        else:
            text += convert(piece.removeprefix("\\"))
    return text
