"""Parsing words: quotes, and the expansions that start with `$`, a backquote, `<(` or `>(`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from unixkit import escapes

from shell.syntax import nodes
from shell.syntax.nodes import Literal, Part, Quoted, Word
from shell.syntax.scanner import Scanner

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
is_name = re.compile(NAME).fullmatch


class Mode:
    """How to read text in some place: what ends it, which brackets nest, and what quotes mean."""

    def __init__(
        self, stops: str, *, opens: str = "", closes: str = "", escapable: str | None = None
    ) -> None:
        self.stops = stops
        self.opens = opens
        self.closes = closes
        self.escapable = escapable
        """What a backslash escapes between double quotes. None outside them, where it is anything."""
        self.plain = re.compile("[^" + re.escape(stops + opens + closes + "\\$`'\"") + "]+")


_IN_QUOTES = '$`"\\'
WORD = Mode(" \t\n;&|()<>")
REGEX = Mode(" \t\n;&)<>", opens="(", closes=")")
SUBSCRIPT = Mode("]", opens="[", closes="]")
WHOLE_TEXT = Mode("")
HERE_DOCUMENT = Mode("", escapable="$`\\")
ARITHMETIC = Mode(")", opens="(", closes=")", escapable=_IN_QUOTES)
ARITHMETIC_CLAUSE = Mode(";)", opens="(", closes=")", escapable=_IN_QUOTES)
WHOLE_ARITHMETIC = Mode("", escapable=_IN_QUOTES + "[]'")
_OLD_ARITHMETIC = Mode("]", opens="[", closes="]", escapable=_IN_QUOTES)
_DOUBLE_QUOTES = Mode('"', escapable=_IN_QUOTES)
_GLOB_GROUP = Mode(")", opens="(", closes=")")
_OPERAND = Mode("}")
_QUOTED_OPERAND = Mode("}", escapable=_IN_QUOTES + "}")
_APOSTROPHES = Mode("'", escapable=_IN_QUOTES + "}")
_SEARCH_PATTERN = Mode("/}")
_OFFSET = Mode(":}", opens="(?[", closes="):]", escapable=_IN_QUOTES)
_LENGTH = Mode("}", escapable=_IN_QUOTES)

_PLAIN_WORD = re.compile(r"[^ \t\n;&|()<>\\$`'\"{]+(?=[ \t\n;&|)]|\Z)")
_BARE_PARAMETER = re.compile(NAME + r"(?:\\\n[A-Za-z0-9_]+)*|[0-9@*#?$!-]")
_BRACED_NAME = rf"{NAME}|[0-9]+|[@*#?!-]|\$(?![({{])"
_PARAMETER_HEAD = re.compile(
    rf"(#(?={NAME}|[0-9]|[@*#?$!-]\}})|!(?={NAME}|[0-9@*#]|[?$!-]\}})|)({_BRACED_NAME})"
)
_OPERATOR = re.compile(r":?[-=?+]|##?|%%?|/[/#%]?|\^\^?|,,?|~~?|:(?!\})|@[QEPAKakUuL](?=\})|(?=\})")
_NAME_LIST = re.compile(r"[@*](?=\})")
_SINGLE_QUOTED = re.compile(r"'([^']*)'")
_ANSI_C_QUOTED = re.compile(r"'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_BACKQUOTE_ESCAPE = re.compile(r"\\([$`\\])")
_QUOTED_BACKQUOTE_ESCAPE = re.compile(r'\\([$`\\"])')


class WordParser(Scanner, ABC):
    def __init__(self, text: str, first_line: int = 1, more: Callable[[], str] | None = None) -> None:
        super().__init__(text, first_line, more)
        self._not_arithmetic: set[int] = set()

    @abstractmethod
    def substituted_commands(self) -> nodes.Command:
        """Parse the commands after `$(`, and the closing parenthesis."""

    def word(self, mode: Mode = WORD) -> Word:
        """The word at this position. If there is none, its source is empty."""
        if mode is WORD and (plain := self.take_match(_PLAIN_WORD)):
            return Word([Literal(plain[0])], plain[0])
        start = self.position
        bare_spans: list[tuple[int, int]] = []
        parts = self.parts(mode, bare_spans)
        source = self.text[start : self.position]
        if "{" not in source or not any("{" in self.text[begin:end] for begin, end in bare_spans):
            return Word(parts, source)
        masked = ""
        for begin, end in bare_spans:
            masked = masked.ljust(begin - start, "_") + self.text[begin:end]
        return Word(parts, source, masked.ljust(len(source), "_"))

    def required_word(self) -> Word:
        self.skip_blanks()
        if self.follows_blank_alias():
            self.expand_aliases()
        word = self.word()
        if not word.source:
            raise self.unexpected()
        return word

    def parts(self, mode: Mode, bare_spans: list[tuple[int, int]] | None = None) -> list[Part]:
        """Read up to one of the mode's stops. Note where the text was bare in `bare_spans`."""
        self.descend()
        parts: list[Part] = []
        depth = 0
        while char := self.peek():
            start = self.position
            if self.take_match(mode.plain):
                pass
            elif char in mode.stops and (not depth or char == "}"):
                if mode is WORD and self._continue_word(char, parts):
                    continue
                break
            elif (special := self._special(char, mode)) is not None:
                for part in special:
                    _append(parts, part)
                continue
            else:
                depth += (char in mode.opens) - (depth > 0 and char in mode.closes)
                self.position += 1
            _append(parts, Literal(self.text[start : self.position]))
            if bare_spans is not None:
                bare_spans.append((start, self.position))
        self.ascend()
        return parts

    def enclosed(self, mode: Mode, closer: str) -> list[Part]:
        start = self.position
        parts = self.parts(mode)
        if not self.take(closer):
            raise self.unclosed(closer, start)
        return parts

    def subscript(self) -> str:
        """The text after a `[`, which is expanded only once the kind of array is known."""
        start = self.position
        self.enclosed(SUBSCRIPT, "]")
        return self.text[start : self.position - 1]

    def double_parentheses(self) -> Word | None:
        """The expression in `((...))`, or None if these turn out to be two separate parentheses."""
        start = self.position
        if start in self._not_arithmetic or not self.take("(("):
            return None
        expression = self.word(ARITHMETIC)
        if self.take("))"):
            return expression
        if not self.peek():
            raise self.unclosed(")", start)
        self._not_arithmetic.add(start)  # Or nested ones would take exponential time.
        self.position = start
        return None

    def _continue_word(self, char: str, parts: list[Part]) -> bool:
        """Take a process substitution or a glob's group, in which an operator doesn't end the word."""
        if self.sees(("<(", ">(")):
            self.position += 2
            parts.append(nodes.ProcessSubstitution(char, self.substituted_commands()))
            return True
        if char != "(" or not self.extended_globs or not parts:
            return False
        if not isinstance(parts[-1], Literal) or parts[-1].text[-1] not in "?*+@!":
            return False
        self.position += 1
        for part in (Literal("("), *self.enclosed(_GLOB_GROUP, ")"), Literal(")")):
            _append(parts, part)
        return True

    def _special(self, char: str, mode: Mode) -> list[Part] | None:
        """Parse the quote or expansion that starts here, or return None if `char` is ordinary."""
        if char == "$":
            return self._dollar(mode)
        if char == "\\":
            return self._backslash(mode)
        if char == "`":
            escape = _QUOTED_BACKQUOTE_ESCAPE if mode is _DOUBLE_QUOTES else _BACKQUOTE_ESCAPE
            return [nodes.CommandSubstitution(escape.sub(r"\1", self._delimited(_BACKQUOTED)))]
        if char == '"' and mode is _APOSTROPHES:
            self.position += 1
            return []
        if char == '"' and mode is not HERE_DOCUMENT:
            self.position += 1
            return [nodes.DoubleQuoted(self.enclosed(_DOUBLE_QUOTES, '"'))]
        if char == "'" and mode.escapable is None:
            return [Quoted(self._delimited(_SINGLE_QUOTED))]
        if char == "'" and mode is _QUOTED_OPERAND:  # They hide a `}`, but stay and stop no expansion.
            self.position += 1
            return [Literal("'"), *self.enclosed(_APOSTROPHES, "'"), Literal("'")]
        return None

    def _delimited(self, pattern: re.Pattern[str]) -> str:
        while not (found := self.take_match(pattern)):
            if not self.read_more():
                raise self.unclosed(self.peek(), self.position)
        return found[1]

    def _backslash(self, mode: Mode) -> list[Part]:
        self.position += 1
        char = self.peek()
        self.position += len(char)
        if char == "\n":
            return []
        if char and (mode.escapable is None or char in mode.escapable):
            return [Quoted(char)]
        return [Quoted("\\" + char)]

    def _dollar(self, mode: Mode) -> list[Part] | None:
        start = self.position
        self.position += 1
        while self.take("\\\n"):
            self.peek()
        if name := self.take_match(_BARE_PARAMETER):
            return [nodes.Parameter(name[0].replace("\\\n", ""))]
        if self.take("{"):
            return [self._braced_parameter(start, mode.escapable is not None)]
        if expression := self.double_parentheses():
            return [nodes.ArithmeticExpansion(expression.parts)]
        if self.take("("):
            return [nodes.CommandSubstitution(self.substituted_commands())]
        if self.take("["):
            return [nodes.ArithmeticExpansion(self.enclosed(_OLD_ARITHMETIC, "]"))]
        if mode.escapable is None or mode is _QUOTED_OPERAND:
            if self.sees("'"):
                text = escapes.decode(self._delimited(_ANSI_C_QUOTED), escapes.ANSI_C)[0]
                return [Quoted(text.partition("\0")[0])]
            if self.sees('"'):
                return []
        self.position = start
        return None

    def _braced_parameter(self, start: int, quoted: bool) -> Part:
        parameter = self._parameter(quoted)
        if parameter is None:
            self.parts(_OPERAND)
        if not self.take("}"):
            raise self.unclosed("}", start)
        return parameter or nodes.BadSubstitution(self.text[start : self.position])

    def _parameter(self, quoted: bool) -> nodes.Parameter | None:
        head = self.take_match(_PARAMETER_HEAD)
        if not head:
            return None
        parameter = nodes.Parameter(head[2], prefix=head[1])
        if is_name(parameter.name):
            if parameter.prefix == "!" and (names := self.take_match(_NAME_LIST)):
                parameter.operator = names[0]
                return parameter
            if self.take("["):
                parameter.subscript = self.subscript()
        operator = self.take_match(_OPERATOR)
        if not operator or (operator[0] and parameter.prefix == "#") or parameter.subscript == "":
            return None
        parameter.operator = operator[0]
        parameter.operands = self._operands(operator[0], quoted)
        return parameter

    def _operands(self, operator: str, quoted: bool) -> tuple[list[Part], ...]:
        if not operator or operator[0] == "@":
            return ()
        if operator == ":":
            offset = self.parts(_OFFSET)
            return (offset, self.parts(_LENGTH)) if self.take(":") else (offset,)
        if operator[0] == "/":
            slash: list[Part] = [Literal("/")] if operator == "//" and self.take("/") else []
            pattern = slash + self.parts(_SEARCH_PATTERN)
            return pattern, self.parts(_OPERAND) if self.take("/") else []
        return (self.parts(_QUOTED_OPERAND if quoted and operator[-1] in "-=?+" else _OPERAND),)


def _append(parts: list[Part], part: Part) -> None:
    if parts and isinstance(part, Literal) and isinstance(parts[-1], Literal):
        parts[-1] = Literal(parts[-1].text + part.text)
    else:
        parts.append(part)
