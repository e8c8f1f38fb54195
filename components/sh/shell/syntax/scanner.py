"""A position in a script, and what happens between words: blanks, comments, aliases and here-documents."""

import re
from collections.abc import Callable, Mapping

from shell.syntax.nodes import HereDocument

MAX_NESTING = 250
MAX_ALIAS_EXPANSIONS = 10_000

END_OF_WORD = r"(?=[ \t\n;&|()<>]|\Z)"
_BLANKS = re.compile(r"(?:[ \t]+|\\\n)*(?:#[^\n]*)?")
_BROKEN_TOKEN = re.compile(r"[^\s'\"`\\#]+(\\\n)(?=\S)")
_TOKEN = re.compile(r";;&|;[;&]|&&|\|[|&]|&>>?|<<[<-]?|>>|[<>]&|<>|>\||[;&|()<>]|[^ \t\n;&|()<>]+")
_ALIAS_NAME = re.compile(r"[^ \t\n;&|()<>'\"\\$`=]+" + END_OF_WORD)


class ParseError(Exception):
    def __init__(self, message: str, line: int, *, context: str = "", incomplete: bool = False) -> None:
        super().__init__(message)
        self.line = line
        self.context = context
        """The offending line, if showing it helps."""
        self.incomplete = incomplete
        """Whether more text could have mended it."""


class ArrayError(ParseError):
    """A stray token in `name=( ... )`, which costs only the line that it is on."""


class Scanner:
    def __init__(self, text: str, first_line: int = 1, more: Callable[[], str] | None = None) -> None:
        """`more` gives the next line of a script that is read while it runs, or nothing at its end."""
        self.text = text
        self.position = 0
        self.aliases: Mapping[str, str] = {}
        self.extended_globs = False
        self.pending_documents: list[tuple[HereDocument, bool]] = []
        self.warnings: list[tuple[int, str]] = []
        """With their lines. Each is about a here-document that has no end."""
        self.open_substitutions = 0
        self._more = more
        self._has_continuations = "\\\n" in text
        self._line = first_line
        self._counted = 0
        self._depth = 0
        self._alias_ends: dict[str, int] = {}
        self._alias_expansions = 0
        self._after_blank_alias: list[int] = []

    def peek(self) -> str:
        """The next character, or nothing at the end."""
        if self.position < len(self.text) or self.read_more():
            return self.text[self.position]
        return ""

    def read_more(self) -> bool:
        line = self._more() if self._more else ""
        self.text += line
        return bool(line)

    def sees(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.position)

    def take(self, prefix: str) -> bool:
        found = self.text.startswith(prefix, self.position)
        if found:
            self.position += len(prefix)
        return found

    def take_match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.position)
        if found:
            self.position = found.end()
        return found

    def line(self) -> int:
        if self.position >= self._counted:
            self._line += self.text.count("\n", self._counted, self.position)
        else:
            self._line -= self.text.count("\n", self.position, self._counted)
        self._counted = self.position
        return self._line

    def skip_blanks(self) -> str:
        """Move to the next token on this line, and return its first character."""
        while (char := self.peek()) in (" ", "\t", "\\", "#"):
            start = self.position
            self.take_match(_BLANKS)
            if self.position == start:
                break
        if self._has_continuations:
            self._mend_token()
        return char

    def _mend_token(self) -> None:
        """A line may be continued in the middle of an operator, a keyword or a name."""
        while broken := _BROKEN_TOKEN.match(self.text, self.position):
            self._line = self.line() + 1
            self.text = self.text[: broken.start(1)] + self.text[broken.end() :]

    def skip_lines(self) -> str:
        while (char := self.skip_blanks()) == "\n":
            self.end_line()
        return char

    def end_line(self) -> None:
        """Take a newline, and the here-documents that start after it."""
        self.take("\n")
        self._alias_expansions = 0
        if self.pending_documents:
            documents, self.pending_documents = self.pending_documents, []
            for document, strip_tabs in documents:
                self._read_document(document, strip_tabs)

    def drop_line(self) -> None:
        """Go on at the next line, after an error."""
        self._read_line()
        self._depth, self.open_substitutions, self.pending_documents = 0, 0, []

    def descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise ParseError(f"syntax error: nested more than {MAX_NESTING} levels deep", self.line())

    def ascend(self) -> None:
        self._depth -= 1

    def unexpected(self) -> ParseError:
        """The error for the token at this position."""
        if not self.peek():
            line = self.line() + (not self.text.endswith("\n"))
            return ParseError("syntax error: unexpected end of file", line, incomplete=True)
        token = _TOKEN.match(self.text, self.position)
        start = self.text.rfind("\n", 0, self.position) + 1
        return ParseError(
            f"syntax error near unexpected token `{token[0] if token else 'newline'}'",
            self.line(),
            context=self.text[start:].partition("\n")[0],
        )

    def unclosed(self, closer: str, opened_at: int) -> ParseError:
        self.position = opened_at
        return ParseError(
            f"unexpected EOF while looking for matching `{closer}'", self.line(), incomplete=True
        )

    def expand_aliases(self) -> bool:
        """Replace the next word for as long as it is an alias, and say whether it was one."""
        expanded = False
        while self.aliases and (word := _ALIAS_NAME.match(self.text, self.position)):
            name = word[0]
            if name not in self.aliases or self.position < self._alias_ends.get(name, 0):
                break
            self._splice(name, self.aliases[name])
            self.skip_blanks()
            expanded = True
        return expanded

    def follows_blank_alias(self) -> bool:
        """An alias that ends in a blank makes the word after it a candidate too."""
        if not self._after_blank_alias or self.position < min(self._after_blank_alias):
            return False
        self._after_blank_alias = [end for end in self._after_blank_alias if end > self.position]
        return True

    def _splice(self, name: str, value: str) -> None:
        self._alias_expansions += 1
        if self._alias_expansions > MAX_ALIAS_EXPANSIONS:
            raise ParseError(f"more than {MAX_ALIAS_EXPANSIONS} alias expansions in a line", self.line())
        start, growth = self.position, len(value) - len(name)
        self._line = self.line() - value.count("\n")
        self.text = self.text[:start] + value + self.text[start + len(name) :]
        self._alias_ends = {alias: end + growth for alias, end in self._alias_ends.items() if end > start}
        self._alias_ends[name] = start + len(value)
        self._after_blank_alias = [end + growth for end in self._after_blank_alias if end > start]
        if value.endswith((" ", "\t")):
            self._after_blank_alias.append(start + len(value))

    def _read_document(self, document: HereDocument, strip_tabs: bool) -> None:
        lines, opened_on = [], self.line() - self.text.endswith("\n", 0, self.position)
        while self.peek():
            start = self.position
            line = self._read_line()
            while not document.is_literal and (len(line) - len(line.rstrip("\\"))) % 2 and self.peek():
                line = line[:-1] + self._read_line()
            if strip_tabs:
                line = line.lstrip("\t")
            if line == document.delimiter:
                break
            if self.open_substitutions and line.startswith(document.delimiter + ")"):
                self.position = self.text.index(document.delimiter + ")", start) + len(document.delimiter)
                break
            lines.append(line + "\n")
        else:
            message = f"here-document at line {opened_on} delimited by end-of-file"
            self.warnings.append((opened_on + len(lines), f"{message} (wanted `{document.delimiter}')"))
        document.body = "".join(lines)

    def _read_line(self) -> str:
        start, end = self.position, self.text.find("\n", self.position)
        self.position = len(self.text) if end < 0 else end + 1
        return self.text[start : self.position].removesuffix("\n")
