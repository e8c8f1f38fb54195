"""Shell patterns: `*`, `?`, `[...]`, backslash escapes, and bash's extended groups such as `@(a|b)`.

Neither kind of pattern backtracks, so none takes exponential time. `/` and a leading `.` are ordinary
characters here: whoever matches paths splits them first.
"""

import re
from abc import ABC, abstractmethod
from functools import lru_cache
from typing import NamedTuple

_CLASSES = {
    "alnum": r"[^\W_]",
    "alpha": r"[^\W\d_]",
    "ascii": r"[\x00-\x7f]",
    "blank": r"[ \t]",
    "cntrl": r"[\x00-\x1f\x7f]",
    "digit": r"[0-9]",
    "graph": r"[^\x00-\x20\x7f-\x9f\udc80-\udcff]",
    "lower": r"[a-zß-öø-ÿά-ώа-џ]",
    "print": r"[^\x00-\x1f\x7f-\x9f\udc80-\udcff]",
    "punct": r"[!-/:-@\[-`{-~]",
    "space": r"[ \t-\r]",
    "upper": r"[A-ZÀ-ÖØ-ÞΑ-ΫЀ-Я]",
    "word": r"\w",
    "xdigit": r"[0-9A-Fa-f]",
}
_MEMBER = re.compile(r"\[:(\w*):\]|\[[.=](.)[.=]\]|\\(.)|(.)", re.DOTALL)
_SPECIAL = re.compile(r"[\\*?\[\]()|!@+^-]")
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_WILDCARD = re.compile(r"[*?]|\[.*\]", re.DOTALL)
_GROUP_START = re.compile(r"[+@!]\(")


class Pattern(ABC):
    """A compiled pattern. Where a method returns a position, -1 means that nothing matched."""

    @abstractmethod
    def matches(self, text: str) -> bool:
        """Whether the whole text matches."""

    @abstractmethod
    def prefix_end(self, text: str, longest: bool, start: int = 0) -> int:
        """Where the shortest or longest match that begins at `start` ends."""

    @abstractmethod
    def suffix_start(self, text: str, longest: bool) -> int:
        """Where the shortest or longest match that reaches the end of the text begins."""

    @abstractmethod
    def search(self, text: str, start: int) -> tuple[int, int] | None:
        """The span of the leftmost, longest match from `start` on."""


@lru_cache(maxsize=512)
def compile_pattern(pattern: str, extended: bool = False, ignore_case: bool = False) -> Pattern:
    items = _parse(pattern, extended)
    flags = re.DOTALL | re.IGNORECASE if ignore_case else re.DOTALL
    if any(isinstance(item, _Group) for item in items):
        return _Extended(items, flags)
    return _Plain(items, flags)


def matches(pattern: str, text: str, *, ignore_case: bool = False) -> bool:
    """C's `fnmatch` with no flags."""
    return compile_pattern(pattern, False, ignore_case).matches(text)


def escape(text: str) -> str:
    """A pattern that matches only `text`."""
    return text if text.isalnum() else _SPECIAL.sub(r"\\\g<0>", text)


def unescape(pattern: str) -> str:
    return _ESCAPED.sub(r"\1", pattern) if "\\" in pattern else pattern


def has_wildcards(pattern: str, extended: bool = False) -> bool:
    bare = _ESCAPED.sub("_", pattern) if "\\" in pattern else pattern
    return bool(_WILDCARD.search(bare) or (extended and _GROUP_START.search(bare)))


class _AnyOf(NamedTuple):
    """One character, out of those that a regular expression accepts."""

    regex: str


class _Group(NamedTuple):
    operator: str
    branches: "list[list[_Item]]"


_Item = str | _AnyOf | _Group | None  # A string is one literal character, and None is `*`.


def _parse(pattern: str, extended: bool) -> list[_Item]:
    items: list[_Item] = []
    position = 0
    while position < len(pattern):
        char = pattern[position]
        position += 1
        item: _Item = char
        opens_group = extended and char in "?*+@!" and pattern.startswith("(", position)
        if opens_group and (group := _branches(pattern, position + 1)):
            item, position = _Group(char, [_parse(branch, True) for branch in group[0]]), group[1]
        elif char == "*":
            item = None
        elif char == "?":
            item = _AnyOf(".")
        elif char == "[" and (bracket := _bracket(pattern, position)):
            item, position = bracket
        elif char == "\\" and position < len(pattern):
            item, position = pattern[position], position + 1
        items.append(item)
    return items


def _branches(pattern: str, position: int) -> tuple[list[str], int] | None:
    """The alternatives of the group whose content begins at `position`, and its end."""
    branches, start, depth = [], position, 0
    while position < len(pattern):
        char = pattern[position]
        position += 1
        if char == "\\":
            position += 1
        elif char == "[" and (bracket := _bracket(pattern, position)):
            position = bracket[1]
        elif char in "|)" and not depth:
            branches.append(pattern[start : position - 1])
            start = position
            if char == ")":
                return branches, position
        elif char in "()":
            depth += 1 if char == "(" else -1
    return None


def _bracket(pattern: str, position: int) -> tuple[_AnyOf, int] | None:
    """The bracket expression whose content begins at `position`, and its end."""
    negated = pattern.startswith(("!", "^"), position)
    first = position = position + negated
    members = ""
    choices: list[str] = []
    while member := _MEMBER.match(pattern, position):
        if member[0] == "]" and position > first:
            regex = "|".join([*choices, f"[{members}]"] if members else choices) or "(?!)"
            return _AnyOf(f"(?!{regex})." if negated else f"(?:{regex})"), member.end()
        position = member.end()
        if member[1] is not None:
            choices.append(f"(?-i:{_CLASSES.get(member[1], '(?!)')})")
            continue
        low = high = member[2] or member[3] or member[4]
        last = _MEMBER.match(pattern, position + 1) if pattern.startswith("-", position) else None
        if last and last[0] != "]" and last[1] is None:
            high, position = last[2] or last[3] or last[4], last.end()
        if low <= high:
            members += f"{re.escape(low)}-{re.escape(high)}"
    return None


class _Run:
    """The characters between two stars."""

    def __init__(self, items: list[str | _AnyOf], flags: int) -> None:
        self.size = len(items)
        self.literal = "".join(item for item in items if isinstance(item, str))
        self.regex = None
        if len(self.literal) < self.size or flags & re.IGNORECASE:
            source = "".join(re.escape(item) if isinstance(item, str) else item.regex for item in items)
            self.regex = re.compile(source, flags)

    def is_at(self, text: str, position: int) -> bool:
        if self.regex is None:
            return text.startswith(self.literal, position)
        return self.regex.match(text, position) is not None

    def first(self, text: str, start: int, end: int) -> int:
        if self.regex is None:
            return text.find(self.literal, start, end)
        found = self.regex.search(text, start, end)
        return found.start() if found else -1

    def last(self, text: str, start: int, end: int) -> int:
        if self.regex is None:
            return text.rfind(self.literal, start, end)
        return next((at for at in range(end - self.size, start - 1, -1) if self.is_at(text, at)), -1)


class _Plain(Pattern):
    """Runs of fixed length with stars between them. Placing each run as early as it fits is never wrong."""

    def __init__(self, items: list[_Item], flags: int) -> None:
        runs: list[list[str | _AnyOf]] = [[]]
        for item in items:
            if isinstance(item, str | _AnyOf):
                runs[-1].append(item)
            else:
                runs.append([])
        self.head, *self.middle = (_Run(run, flags) for run in runs)
        self.tail = self.middle.pop() if self.middle else None

    def _before_tail(self, text: str, start: int) -> int:
        if not self.head.is_at(text, start):
            return -1
        position = start + self.head.size
        for run in self.middle:
            position = run.first(text, position, len(text))
            if position < 0:
                return -1
            position += run.size
        return position

    def matches(self, text: str) -> bool:
        position = self._before_tail(text, 0)
        if self.tail is None:
            return position == len(text)
        tail_start = len(text) - self.tail.size
        return 0 <= position <= tail_start and self.tail.is_at(text, tail_start)

    def prefix_end(self, text: str, longest: bool, start: int = 0) -> int:
        position = self._before_tail(text, start)
        if position < 0 or self.tail is None:
            return position
        position = (self.tail.last if longest else self.tail.first)(text, position, len(text))
        return -1 if position < 0 else position + self.tail.size

    def suffix_start(self, text: str, longest: bool) -> int:
        final = self.tail or self.head
        position = len(text) - final.size
        if position < 0 or not final.is_at(text, position):
            return -1
        if self.tail is None:
            return position
        for run in reversed(self.middle):
            position = run.last(text, 0, position)
            if position < 0:
                return -1
        return (self.head.first if longest else self.head.last)(text, 0, position)

    def search(self, text: str, start: int) -> tuple[int, int] | None:
        start = self.head.first(text, start, len(text))
        end = -1 if start < 0 else self.prefix_end(text, True, start)
        return None if end < 0 else (start, end)


class _Extended(Pattern):
    """Follows all the positions that the pattern can have reached, at once."""

    def __init__(self, items: list[_Item], flags: int) -> None:
        self.items = items
        self.flags = flags

    def _advance(self, items: list[_Item], text: str, positions: set[int]) -> set[int]:
        for item in items:
            if not positions:
                break
            if item is None:
                positions = set(range(min(positions), len(text) + 1))
            elif isinstance(item, _Group):
                positions = self._advance_group(item, text, positions)
            else:
                accepts = re.compile(re.escape(item) if isinstance(item, str) else item.regex, self.flags)
                positions = {position + 1 for position in positions if accepts.match(text, position)}
        return positions

    def _advance_group(self, group: _Group, text: str, positions: set[int]) -> set[int]:
        def once(starts: set[int]) -> set[int]:
            return {end for branch in group.branches for end in self._advance(branch, text, starts)}

        if group.operator == "!":
            return {end for start in positions for end in set(range(start, len(text) + 1)) - once({start})}
        reached = once(positions)
        fresh = reached if group.operator in "*+" else set()
        while fresh:
            fresh = once(fresh) - reached
            reached |= fresh
        return reached | positions if group.operator in "?*" else reached

    def matches(self, text: str) -> bool:
        return len(text) in self._advance(self.items, text, {0})

    def prefix_end(self, text: str, longest: bool, start: int = 0) -> int:
        ends = self._advance(self.items, text, {start})
        return max(ends, default=-1) if longest else min(ends, default=-1)

    def suffix_start(self, text: str, longest: bool) -> int:
        starts = range(len(text) + 1) if longest else range(len(text), -1, -1)
        return next((start for start in starts if self.prefix_end(text, True, start) == len(text)), -1)

    def search(self, text: str, start: int) -> tuple[int, int] | None:
        for position in range(start, len(text) + 1):
            if (end := self.prefix_end(text, True, position)) >= 0:
                return position, end
        return None
