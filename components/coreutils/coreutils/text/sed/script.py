"""What a parsed script is made of."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import TypeAlias

from unixkit import regex
from unixkit.regex import Regex, Syntax
from unixkit.regex_syntax import is_stray_byte
from unixkit.streams import locale_encoding

_OPERATORS = {"basic": frozenset("\\.[*^$"), "extended": frozenset("\\.[*^$+?{()|")}


class Pattern:
    """A regular expression. One that is plain text is compiled only if it has to be."""

    def __init__(self, source: str, syntax: Syntax, flags: str) -> None:
        self._source, self._syntax, self._flags = source, syntax, flags
        is_plain = not flags and _OPERATORS[syntax].isdisjoint(source) and not any(map(is_stray_byte, source))
        self.literal = source if is_plain else None
        self.groups = 0 if self.literal else self.regex.groups

    @cached_property
    def regex(self) -> Regex[str]:
        ignore_case, multiline = "I" in self._flags, "M" in self._flags
        return regex.compile(
            self._source,
            self._syntax,
            ignore_case=ignore_case,
            multiline=multiline,
            escapes=True,
            wide=locale_encoding() == "utf-8",
        )

    @cached_property
    def test(self) -> Callable[[str], object]:
        literal = self.literal
        return self.regex.test if literal is None else lambda text: literal in text


@dataclass(frozen=True)
class Line:
    number: int


@dataclass(frozen=True)
class Step:
    first: int
    step: int


@dataclass(frozen=True)
class Last:
    """`$`."""


@dataclass(frozen=True)
class Matching:
    pattern: Pattern | None
    """None stands for the pattern that was used last."""


@dataclass(frozen=True)
class Following:
    """`+N`, to end a range."""

    lines: int


@dataclass(frozen=True)
class Multiple:
    """`~N`, to end a range."""

    of: int


Address: TypeAlias = Line | Step | Last | Matching


class Case(Enum):
    UPPER = "U"
    LOWER = "L"
    UNCHANGED = "E"
    NEXT_UPPER = "u"
    NEXT_LOWER = "l"


@dataclass
class Substitution:
    pattern: Pattern | None
    parts: list[str | int | Case]
    """Text, the numbers of groups, and changes of case."""
    occurrence: int = 1
    everywhere: bool = False
    prints: bool = False

    def replacer(self, pattern: Pattern) -> Callable[[str], tuple[str, int]]:
        """A function from a text to its new form and the number of replacements."""
        limit = 0 if self.everywhere else 1
        literal, text = pattern.literal, self.plain_text
        if self.occurrence > 1:
            return lambda space: self._replace_later(pattern.regex, space)
        if literal and text is not None:
            return lambda space: (space.replace(literal, text, limit or -1), literal in space)
        subn = pattern.regex.subn
        replacement = self.template if pattern.regex.is_plain and self.template is not None else self._expand
        return lambda space: subn(replacement, space, limit)

    @cached_property
    def plain_text(self) -> str | None:
        texts = [part for part in self.parts if isinstance(part, str)]
        return "".join(texts) if len(texts) == len(self.parts) else None

    @cached_property
    def template(self) -> str | None:
        """The replacement as `re` takes it, unless it changes case."""
        if any(isinstance(part, Case) for part in self.parts):
            return None
        return "".join(
            part.replace("\\", r"\\") if isinstance(part, str) else rf"\g<{part}>" for part in self.parts
        )

    def _expand(self, match: re.Match[str]) -> str:
        pieces = []
        lasting = once = Case.UNCHANGED
        for part in self.parts:
            if part is Case.NEXT_UPPER or part is Case.NEXT_LOWER:
                once = part
            elif isinstance(part, Case):
                lasting = part
            elif text := (part if isinstance(part, str) else match[part]):
                if lasting is not Case.UNCHANGED:
                    text = text.upper() if lasting is Case.UPPER else text.lower()
                if once is not Case.UNCHANGED:
                    text = (text[0].upper() if once is Case.NEXT_UPPER else text[0].lower()) + text[1:]
                    once = Case.UNCHANGED
                pieces.append(text)
        return "".join(pieces)

    def _replace_later(self, compiled: Regex[str], space: str) -> tuple[str, int]:
        seen = 0

        def replace(match: re.Match[str]) -> str:
            nonlocal seen
            seen += 1
            return self._expand(match) if seen >= self.occurrence else match[0]

        return compiled.sub(
            replace, space, 0 if self.everywhere else self.occurrence
        ), seen >= self.occurrence


@dataclass
class Command:
    name: str = ""
    first: Address | None = None
    last: Address | Following | Multiple | None = None
    negated: bool = False
    text: str = ""
    """What to add, or a label, or a file's name."""
    number: int | None = None
    """An exit status or a line length."""
    target: int = 0
    """The index of the command to jump to, or of the one after a block."""
    substitution: Substitution | None = None
    table: dict[int, int] = field(default_factory=dict)
