"""POSIX basic and extended regular expressions, run by `re`.

`re` differs from POSIX in two ways that show. It takes the first match that it finds, not the longest,
and it finds an empty match right after another match. `Regex` corrects both, but only for the patterns where
they can arise, so that most run at the full speed of `re`.

A `str` pattern matches characters, and a `bytes` pattern matches bytes.
"""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import AnyStr, Generic

from unixkit.regex_syntax import (
    Anchor,
    Backreference,
    Branches,
    Char,
    CharSet,
    Dialect,
    Group,
    Node,
    RegexError,
    Repeat,
    Syntax,
    is_stray_byte,
    parse,
)
from unixkit.regex_traits import can_be_empty, has_varying_empty_match, may_stop_short
from unixkit.streams import decode, encode

__all__ = ["Regex", "RegexError", "Syntax", "compile", "render", "translate"]


def compile(
    pattern: AnyStr,
    syntax: Syntax = "basic",
    *,
    ignore_case: bool = False,
    multiline: bool = False,
    escapes: bool = False,
    wide: bool = True,
) -> "Regex[AnyStr]":
    """Compile a pattern, or raise `RegexError`. `Dialect` explains the settings."""
    if isinstance(pattern, bytes):
        branches = parse(pattern.decode("latin-1"), Dialect(syntax, escapes, multiline, wide=False))
        return Regex(branches, _to_bytes, ignore_case=ignore_case, multiline=multiline)
    branches = parse(pattern, Dialect(syntax, escapes, multiline, wide))
    if wide and (strays := set(filter(is_stray_byte, _characters(branches)))):
        return _Bytewise(branches, encode("".join(strays)), ignore_case=ignore_case, multiline=multiline)
    return Regex(branches, str, ignore_case=ignore_case, multiline=multiline)


def translate(pattern: str, syntax: Syntax = "basic") -> str:
    """The pattern as source for `re`, to be compiled with `re.DOTALL`."""
    return render(parse(pattern, Dialect(syntax)))


class Regex(Generic[AnyStr]):
    """Like `re.Pattern`, with the matches that POSIX asks for.

    `test` is the quick way to learn whether there is a match. `pattern` itself will do if `is_plain`.
    """

    def __init__(
        self,
        branches: Branches,
        convert: Callable[[str], AnyStr],
        *,
        ignore_case: bool = False,
        multiline: bool = False,
        around: tuple[str, str] = ("", ""),
    ) -> None:
        """`around` is source for assertions that must hold before and after a match."""
        flags = (re.MULTILINE if multiline else re.DOTALL) | (re.IGNORECASE if ignore_case else 0)
        self._compile: Callable[[str], re.Pattern[AnyStr]] = lambda text: re.compile(convert(text), flags)
        self._leaves: dict[Node, re.Pattern[AnyStr]] = {}
        if len(branches) > 1 and all(isinstance(node, Char) for branch in branches for node in branch):
            branches = sorted(branches, key=len, reverse=True)
            self._ambiguous = False
        else:
            self._ambiguous = may_stop_short(branches, ignore_case=ignore_case, multiline=multiline)
        source = render(branches)
        if any(around):
            source = f"{around[0]}(?:{source}){around[1]}"
            branches = [[Group(branches), Anchor(around[1])]]
        self._branches = branches
        self.pattern: re.Pattern[AnyStr] = self._compile(source)
        self.test: Callable[[AnyStr], object] = self.pattern.search
        self.groups: int = self.pattern.groups
        self.is_plain = not self._ambiguous and not has_varying_empty_match(branches)

    def search(self, text: AnyStr, position: int = 0) -> re.Match[AnyStr] | None:
        match = self.pattern.search(text, position)
        return self._lengthen(match) if match and self._ambiguous else match

    def match(self, text: AnyStr, position: int = 0) -> re.Match[AnyStr] | None:
        match = self.pattern.match(text, position)
        return self._lengthen(match) if match and self._ambiguous else match

    def finditer(self, text: AnyStr) -> Iterator[re.Match[AnyStr]]:
        return self.pattern.finditer(text) if self.is_plain else self._each_match(text)

    def subn(
        self, replacement: AnyStr | Callable[[re.Match[AnyStr]], AnyStr], text: AnyStr, count: int = 0
    ) -> tuple[AnyStr, int]:
        """As in `re`: a replacement that isn't a function is a template."""
        if self.is_plain or (count == 1 and not self._ambiguous):
            return self.pattern.subn(replacement, text, count)
        pieces: list[AnyStr] = []
        copied = 0
        for match in islice(self._each_match(text), count or None):
            pieces.append(text[copied : match.start()])
            pieces.append(replacement(match) if callable(replacement) else match.expand(replacement))
            copied = match.end()
        pieces.append(text[copied:])
        return text[:0].join(pieces), len(pieces) // 2

    def sub(
        self, replacement: AnyStr | Callable[[re.Match[AnyStr]], AnyStr], text: AnyStr, count: int = 0
    ) -> AnyStr:
        return self.subn(replacement, text, count)[0]

    def split(self, text: AnyStr) -> list[AnyStr]:
        """The text between the matches that aren't empty. Groups add nothing to it."""
        if self.is_plain and not self.groups and not can_be_empty(self._branches):
            return self.pattern.split(text)
        pieces: list[AnyStr] = []
        copied = 0
        for match in self.finditer(text):
            if match.end() > match.start():
                pieces.append(text[copied : match.start()])
                copied = match.end()
        pieces.append(text[copied:])
        return pieces

    def _each_match(self, text: AnyStr) -> Iterator[re.Match[AnyStr]]:
        position, previous_end = 0, -1
        while position <= len(text) and (match := self.search(text, position)):
            start, end = match.span()
            if end != previous_end:
                yield match
            position, previous_end = end + (start == end), end

    def _lengthen(self, match: re.Match[AnyStr]) -> re.Match[AnyStr]:
        """The longest match that starts where this one does."""
        text, start = match.string, match.start()
        if match.end() < len(text):
            for end in sorted(self._ends(self._branches, text, {start}), reverse=True):
                if end <= match.end():
                    break
                if longer := self.pattern.fullmatch(text, start, end):
                    return longer
        return match

    def _ends(self, branches: Branches, text: AnyStr, starts: set[int]) -> set[int]:
        """Every place where a match from one of `starts` could end."""
        ends: set[int] = set()
        for branch in branches:
            reached = starts
            for node in branch:
                if not (reached := self._step(node, text, reached)):
                    break
            ends |= reached
        return ends

    def _step(self, node: Node, text: AnyStr, starts: set[int]) -> set[int]:
        if isinstance(node, Group):
            return self._ends(node.branches, text, starts)
        if isinstance(node, Backreference):  # Too many, but `fullmatch` has the last word.
            return set(range(min(starts, default=len(text)), len(text) + 1))
        if isinstance(node, Repeat):
            for _ in range(node.least):
                if not (starts := self._step(node.item, text, starts)):
                    break
            reached, turns = set(starts), node.least
            while starts and turns != node.most:
                starts = self._step(node.item, text, starts) - reached
                reached |= starts
                turns += 1
            return reached
        leaf = self._leaves.get(node) or self._leaves.setdefault(node, self._compile(_render_node(node)))
        return {match.end() for start in starts if (match := leaf.match(text, start))}


class _Bytewise(Regex[str]):
    """A pattern that names only some of a character's bytes, such as `\\xa0`, and so may match inside one.

    `test`, `subn` and `split` take apart the characters that hold such bytes, and put the result together.
    """

    def __init__(self, branches: Branches, strays: bytes, *, ignore_case: bool, multiline: bool) -> None:
        self._strays = frozenset(strays)
        super().__init__(self._respelled(branches), str, ignore_case=ignore_case, multiline=multiline)
        self.is_plain = False
        self.test = lambda text: self.pattern.search(self._apart(text))

    def subn(
        self, replacement: str | Callable[[re.Match[str]], str], text: str, count: int = 0
    ) -> tuple[str, int]:
        result, replaced = super().subn(replacement, self._apart(text), count)
        return decode(encode(result)), replaced

    def split(self, text: str) -> list[str]:
        return [decode(encode(piece)) for piece in super().split(self._apart(text))]

    def _apart(self, text: str) -> str:
        if text.isascii():
            return text
        holders = [char for char in set(text) if not self._strays.isdisjoint(encode(char))]
        return text.translate(
            {ord(char): encode(char).decode("ascii", "surrogateescape") for char in holders}
        )

    def _respelled(self, branches: Branches) -> Branches:
        return [list(map(self._respelled_node, branch)) for branch in branches]

    def _respelled_node(self, node: Node) -> Node:
        match node:
            case Char(char) if len(spelling := self._apart(char)) > 1:
                return CharSet(f"(?:{spelling})")
            case Group(branches):
                return Group(self._respelled(branches))
            case Repeat(item, least, most):
                return Repeat(self._respelled_node(item), least, most)
        return node


def _characters(branches: Branches) -> Iterator[str]:
    """Those that the pattern names outside brackets."""
    for node in chain.from_iterable(branches):
        while isinstance(node, Repeat):
            node = node.item
        if isinstance(node, Char):
            yield node.text
        elif isinstance(node, Group):
            yield from _characters(node.branches)


def render(branches: Branches) -> str:
    return "|".join(["".join(map(_render_node, _with_plain_start(branch))) for branch in branches])


def _with_plain_start(branch: list[Node]) -> list[Node]:
    """`x+` as `xx*`, because `re` skips quickly to a first character only if it isn't repeated."""
    match branch:
        case [Repeat(Char() | CharSet() as item, least, most), *rest] if least:
            return [item, Repeat(item, least - 1, most and most - 1), *rest]
    return branch


def _render_node(node: Node) -> str:
    if isinstance(node, Char):
        return re.escape(node.text)
    if isinstance(node, Group):
        return f"({render(node.branches)})"
    if isinstance(node, Backreference):
        return f"(?:\\{node.number})"
    if isinstance(node, Repeat):
        item = _render_node(node.item)
        if isinstance(node.item, Repeat | Anchor):
            item = f"(?:{item})"
        return f"{item}{{{node.least},{'' if node.most is None else node.most}}}"
    return node.source


def _to_bytes(source: str) -> bytes:
    return source.encode("latin-1", "surrogateescape")
