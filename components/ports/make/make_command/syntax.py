"""The small pieces of a makefile's text: references, comments, assignments, names and patterns."""

import glob
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

_CLOSERS = {"(": ")", "{": "}"}
_ASSIGNMENT = re.compile(r"\s*((?:(?:export|unexport|override|private)\s+)*)([^\s:=]+?)\s*(::=|[:+?!]?=)\s*")
_CONTINUATION = re.compile(r"(?:[ \t]*\\\n[ \t]*)+")
_COMMENT_SIGN = re.compile(r"(\\*)#")
_NAME = re.compile(r"(?:\\[ :]|\S)+")
_WORD = re.compile(r"[^ \t\n\r\f\v]+")
_DOT_SLASH = re.compile(r"\A(?:\./+)+(?=.)")
_WILDCARD = re.compile(r"[*?\[]")
_PERCENT = re.compile(r"(?<!\\)%")


class Assignment(NamedTuple):
    modifiers: list[str]
    name: str
    operator: str
    value: str

    @classmethod
    def parse(cls, line: str) -> "Assignment | None":
        match = "=" in line and _ASSIGNMENT.match(mask(line))
        return (
            cls(match[1].split(), line[slice(*match.span(2))], match[3], line[match.end() :])
            if match
            else None
        )


def closing(text: str, opening: int) -> int:
    """Where the bracket at `opening` is closed, or -1. Only brackets of its own kind count."""
    opener = text[opening]
    closer, depth, position = _CLOSERS[opener], 1, opening + 1
    while (end := text.find(closer, position)) >= 0:
        depth += text.count(opener, position, end) - 1
        if not depth:
            return end
        position = end + 1
    return -1


def mask(text: str) -> str:
    """The text with each reference blanked out, so that a search finds only what is outside them."""
    masked = ""
    while (dollar := text.find("$", len(masked))) >= 0:
        end = closing(text, dollar + 1) if text[dollar + 1 : dollar + 2] in ("(", "{") else dollar + 1
        masked += text[len(masked) : dollar] + "_" * ((end + 1 if end >= 0 else len(text)) - dollar)
    return (masked + text[len(masked) :])[: len(text)]


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its number. One that ends with a backslash comes with the next, newline and all."""
    held: list[str] = []
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n")):
        held.append(line)
        if (len(line) - len(line.rstrip("\\"))) % 2 == 0:
            yield number + 1 - len(held), "\n".join(held)
            held.clear()
    if held:
        yield number + 1 - len(held), "\n".join(held)


def join_continuations(line: str) -> str:
    return _CONTINUATION.sub(" ", line) if "\n" in line else line


def strip_comment(line: str) -> str:
    """Backslashes before a # escape each other, and an odd one escapes it."""
    kept, copied = "", 0
    for sign in _COMMENT_SIGN.finditer(mask(line)) if "#" in line else ():
        pairs, is_escaped = divmod(len(sign[1]), 2)
        kept += line[copied : sign.start()] + "\\" * pairs
        if not is_escaped:
            return kept
        copied = sign.end() - 1
    return kept + line[copied:]


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def file_names(text: str) -> list[str]:
    """The names in a rule or an include. A wildcard that matches nothing stands for itself."""
    names = [_DOT_SLASH.sub("", name) for name in _unescaped_names(text)]
    return [found for name in names for found in (_WILDCARD.search(name) and _glob(name)) or [name]]


def existing_files(text: str) -> list[str]:
    return [found for name in _unescaped_names(text) for found in _glob(name)]


def _unescaped_names(text: str) -> list[str]:
    names = [name.replace("\\ ", " ").replace("\\:", ":") for name in _NAME.findall(text)]
    return [os.path.expanduser(name) if name.startswith("~/") else name for name in names]


def _glob(pattern: str) -> list[str]:
    return sorted(glob.glob(pattern.replace("[^", "[!")))


class Pattern(NamedTuple):
    """A word in which the first % stands for any text, called the stem."""

    prefix: str
    suffix: str | None
    """None if there is no %."""

    @classmethod
    def parse(cls, word: str) -> "Pattern":
        prefix, *rest = _PERCENT.split(word, maxsplit=1)
        return cls(prefix.replace("\\%", "%"), rest[0] if rest else None)

    def stem(self, word: str) -> str | None:
        """What % stands for, if the word matches."""
        prefix, suffix = self
        if suffix is None:
            return "" if word == prefix else None
        fits = len(word) >= len(prefix) + len(suffix) and word.startswith(prefix) and word.endswith(suffix)
        return word[len(prefix) : len(word) - len(suffix)] if fits else None

    def fill(self, stem: str) -> str:
        return self.prefix if self.suffix is None else self.prefix + stem + self.suffix


def substitute(pattern: Pattern, replacement: Pattern, text: str) -> str:
    """Replace the words that match."""
    nothing = "%" if pattern.suffix is None else ""
    replaced = [
        word if (stem := pattern.stem(word)) is None else replacement.fill(stem or nothing)
        for word in words(text)
    ]
    return " ".join(filter(None, replaced))
