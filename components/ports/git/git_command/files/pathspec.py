"""Pathspecs: the paths, folders and globs that limit a command, with magic such as `:!` and `:(glob)`."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

from unixkit.patterns import matches

from git_command.errors import Fatal, Unsupported
from git_command.patterns import matches_path
from git_command.storage.repository import Repository

_MAGIC = re.compile(r":(?:\(([^)]*)\)|([/!^]*):?)")
_SHORT_MAGIC = {"/": "top", "!": "exclude", "^": "exclude"}


class Item(NamedTuple):
    typed: str
    pattern: str
    """From the root. It ends with a slash if it can only be a folder."""
    literal: str
    """The part before any wildcard."""
    magic: Collection[str] = ()

    def matches(self, path: str) -> bool:
        pattern = self.pattern
        if "icase" in self.magic:
            path, pattern = path.lower(), pattern.lower()
        if not pattern or path == pattern or path.startswith(pattern.removesuffix("/") + "/"):
            return True
        if self.literal == self.pattern:
            return False
        return (matches_path if "glob" in self.magic else matches)(pattern, path)

    def reaches(self, folder: str) -> bool:
        return self.literal.startswith(f"{folder}/") or f"{folder}/".startswith(self.literal)


class Pathspec:
    """With no items, it matches everything and is false."""

    def __init__(self, items: Sequence[Item] = ()) -> None:
        self.items = [item for item in items if "exclude" not in item.magic]
        self._excluded = [item for item in items if "exclude" in item.magic]

    @classmethod
    def parse(cls, repo: Repository, words: Iterable[str], *, here: bool = False) -> Self:
        """With `here`, no words stand for the working directory."""
        items = [_parse(repo, word) for word in words]
        if (here or items) and repo.prefix and all("exclude" in item.magic for item in items):
            items.append(Item(".", repo.prefix, repo.prefix))
        return cls(items)

    @classmethod
    def exactly(cls, *paths: str) -> Self:
        return cls([Item(path, path, path) for path in paths])

    def __bool__(self) -> bool:
        return bool(self.items or self._excluded)

    def matches(self, path: str) -> bool:
        if self._excluded and any(item.matches(path) for item in self._excluded):
            return False
        return not self.items or any(item.matches(path) for item in self.items)

    def reaches(self, folder: str) -> bool:
        """Whether anything in this folder could match."""
        return not self.items or any(item.reaches(folder) for item in self.items)

    def select(self, paths: Iterable[str]) -> list[str]:
        return list(filter(self.matches, paths) if self else paths)

    def unmatched(self, paths: Collection[str]) -> list[Item]:
        return [item for item in self.items if not any(map(item.matches, paths))]


def _parse(repo: Repository, typed: str) -> Item:
    if not typed:
        raise Fatal(
            "empty string is not a valid pathspec. please use . instead if you meant to match all paths"
        )
    text, magic = typed, set()
    if os.environ.get("GIT_LITERAL_PATHSPECS"):
        magic.add("literal")
    elif found := _MAGIC.match(typed):
        magic = set(found[1].split(",")) if found[1] else {_SHORT_MAGIC[sign] for sign in found[2] or ""}
        text = typed[found.end() :]
    if unknown := magic - {"top", "exclude", "icase", "literal", "glob"}:
        raise Unsupported(f"the pathspec magic '{min(unknown)}'")
    pattern = text.removesuffix("/") if "top" in magic else repo.from_root(text)
    if pattern and text.endswith("/"):
        pattern += "/"
    literal = pattern if "literal" in magic else re.split(r"[*?[\\]", pattern)[0]
    return Item(typed, pattern, "" if "icase" in magic else literal, magic)
