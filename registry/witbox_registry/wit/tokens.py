"""Cutting WIT source into tokens, and stepping through them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import semver

from witbox_registry.errors import WitboxError
from witbox_registry.names import quoted
from witbox_registry.wit.syntax import KEYWORDS, LABEL

_Item = TypeVar("_Item")

_DOTTED = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_TOKEN = re.compile(
    rf"""(?P<space>\s+) | (?P<comment>//[^\n]*) | (?P<block>/\*)
      | (?P<version>\d+\.\d+\.\d+(?:-{_DOTTED})?(?:\+{_DOTTED})?)
      | (?P<word>%?\w+(?:-\w+)*) | (?P<mark>->|.)""",
    re.VERBOSE,
)
_BLOCK_EDGE = re.compile(r"/\*|\*/")


class Token(NamedTuple):
    kind: str
    text: str
    offset: int
    line: int
    docs: str


class Tokens:
    def __init__(self, text: str, filename: str) -> None:
        self._filename = filename
        self.all = list(self._cut(text))
        self.position = 0

    @property
    def next(self) -> Token:
        return self.all[self.position]

    @property
    def place(self) -> str:
        return f"{self._filename}:{self.next.line}"

    def ahead(self, distance: int) -> str:
        return self.all[min(self.position + distance, len(self.all) - 1)].text

    def error(self, problem: str) -> WitboxError:
        return WitboxError(f"{self.place}: {problem}")

    def expected(self, what: str) -> WitboxError:
        found = "the end of the file" if self.next.kind == "end" else quoted(self.next.text)
        return self.error(f"expected {what}, but found {found}.")

    def accept(self, *texts: str) -> str:
        """Take the next token if it is one of these, and return it."""
        if (text := self.next.text) not in texts:
            return ""
        self.position += 1
        return text

    def expect(self, *texts: str) -> str:
        if text := self.accept(*texts):
            return text
        raise self.expected(" or ".join(map(repr, texts)))

    def version(self) -> str:
        if self.next.kind != "version" or not semver.Version.is_valid(self.next.text):
            raise self.expected("a version, such as 1.0.0")
        return self.expect(self.next.text)

    def label(self) -> str:
        text = self.next.text
        if self.next.kind != "word":
            raise self.expected("a name")
        if text in KEYWORDS:
            raise self.error(f"{text} is a keyword. To use it as a name, write %{text}.")
        if not re.fullmatch(f"%?{LABEL}", text):
            raise self.error(f"{quoted(text)} is not a WIT name. Join lower-case words with hyphens.")
        return self.expect(text).removeprefix("%")

    def separated(self, opening: str, item: Callable[[], _Item], closing: str) -> list[_Item]:
        """Items between brackets, with commas between them and perhaps after the last."""
        self.expect(opening)
        items = []
        while not self.accept(closing):
            items.append(item())
            if self.expect(",", closing) == closing:
                break
        return items

    def _cut(self, text: str) -> Iterator[Token]:
        offset, line = 0, 1
        docs: list[str] = []
        while found := _TOKEN.match(text, offset):
            kind, end = found.lastgroup or "", found.end()
            if kind == "comment":  # As in wasm-tools, every comment before an item is its documentation.
                docs.append(found[0].lstrip("/").removeprefix(" ").rstrip())
            elif kind == "block":
                end = self._block_end(text, offset, line)
                rows = text[offset + 2 : end - 2].split("\n")
                docs += (row.strip().removeprefix("*").strip() for row in rows)
            elif kind != "space":
                yield Token(kind, found[0], offset, line, "\n".join(docs).strip())
                docs = []
            line += text.count("\n", offset, end)
            offset = end
        yield Token("end", "", offset, line, "")

    def _block_end(self, text: str, start: int, line: int) -> int:
        depth = 0
        for edge in _BLOCK_EDGE.finditer(text, start):
            depth += 1 if edge[0] == "/*" else -1
            if depth == 0:
                return edge.end()
        raise WitboxError(f"{self._filename}:{line}: this comment has no closing */.")
