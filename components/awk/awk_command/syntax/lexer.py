"""Tokens, read one at a time, because only the parser knows whether a slash starts a regex."""

import re
from typing import NamedTuple, NoReturn

from awk_command.errors import AwkSyntaxError
from awk_command.syntax.signatures import EXTENSIONS, SIGNATURES

_KEYWORDS = {
    *("BEGIN", "END", "BEGINFILE", "ENDFILE", "function", "func", "if", "else", "while", "for", "do"),
    *("break", "continue", "next", "nextfile", "exit", "return", "delete", "in", "getline"),
    *("print", "printf", "switch", "case", "default"),
}
_SYNONYMS = {"**": "^", "**=": "^=", "func": "function"}
_TOKEN = re.compile(
    r"""(?:[ \t\r]|\\\r?\n|\#[^\n]*)*+
    (?: (?P<number> 0[xX][0-9a-fA-F]+ | (?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)? )
      | (?P<name> [A-Za-z_][A-Za-z0-9_]* )
      | (?P<string> "(?:[^"\\\n]|\\.)*+" )
      | (?P<end> \Z )
      | (?P<symbol> \*\*=? | \+\+ | -- | && | \|\| | >> | !~ | [-+*/%^=!<>]= | . )
    )""",
    re.VERBOSE | re.DOTALL,
)
_REGEX = re.compile(r"/((?:\\(?s:.)|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\n])*+\]|[^/\n\\])*+)/")


class Token(NamedTuple):
    kind: str  # number, string, name, call, builtin or end; or else the keyword or symbol itself
    text: str
    start: int


class Lexer:
    def __init__(self, source: str, label: str) -> None:
        self._source, self._label = source, label
        self._position = 0
        self.token = Token("\n", "", 0)
        self.advance()

    def advance(self) -> Token:
        """Move on, and return the token that was current."""
        previous = self.token
        match = _TOKEN.match(self._source, self._position)
        assert match and match.lastgroup, "the last alternative takes any character"
        kind, text = match.lastgroup, match[match.lastgroup]
        self._position = match.end()
        if kind == "symbol" or (kind == "name" and text in _KEYWORDS):
            kind = _SYNONYMS.get(text, text)
        elif kind == "name" and text in SIGNATURES and text not in EXTENSIONS:
            kind = "builtin"
        elif kind == "name" and self._source.startswith("(", self._position):
            kind = "call"
        self.token = Token(kind, text, match.start(match.lastgroup))
        return previous

    def rewind(self, token: Token) -> None:
        self._position = token.start
        self.advance()

    def read_regex(self) -> str:
        """Read the current token again, as the start of a regex."""
        match = _REGEX.match(self._source, self.token.start)
        if not match:
            self.fail("unterminated regexp")
        self._position = match.end()
        self.advance()
        return match[1].replace("\\\n", "")

    def at(self, *kinds: str) -> bool:
        return self.token.kind in kinds

    def accept(self, kind: str) -> bool:
        found = self.token.kind == kind
        if found:
            self.advance()
        return found

    def expect(self, kind: str) -> Token:
        if self.token.kind != kind:
            self.fail()
        return self.advance()

    def skip(self, *kinds: str) -> None:
        while self.token.kind in kinds:
            self.advance()

    def fail(self, problem: str = "") -> NoReturn:
        usual = {'"': "unterminated string", "\n": "unexpected newline", "end": "unexpected end of program"}
        before = self._source[: self.token.start].split("\n")
        line = before[-1] + self._source[self.token.start :].partition("\n")[0]
        indent = re.sub(r"[^\t]", " ", before[-1])
        problem = problem or usual.get(self.token.kind, f"unexpected `{self.token.text}'")
        raise AwkSyntaxError(f"{self._label}:{len(before)}: syntax error: {problem}\n  {line}\n  {indent}^")
